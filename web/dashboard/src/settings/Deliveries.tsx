import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { api, body } from "../api/client";
import { usePages } from "../api/queries";
import { capitalise } from "../lib/format";
import { Section } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { LoadedPages, Notice } from "../ui/states";
import { None, Table } from "../ui/Table";
import { Time } from "../ui/Time";

const tones = { sent: "green", failing: "red", pending: "amber", dropped: undefined } as const;

export function Deliveries() {
  const query = usePages(["deliveries"], (query) => api.GET("/api/v1/deliveries", { params: { query } }), 4000);
  return (
    <Section plain title="Messages" description="One that fails is tried again, until it would come too late.">
      <LoadedPages query={query} empty={<p className="muted">None has been sent yet.</p>}>
        {(deliveries) => (
          <Table
            label="Messages"
            rows={deliveries}
            rowKey={({ id }) => id}
            columns={[
              {
                title: "To",
                kind: "fill",
                cell: ({ recipient, error }) => (
                  <div className="lines">
                    <span className="truncate">{recipient ?? <None />}</span>
                    {error && (
                      <span className="muted truncate" title={error}>
                        {error}
                      </span>
                    )}
                  </div>
                ),
              },
              { title: "About", minor: true, cell: ({ purpose }) => capitalise(purpose) },
              { title: "Channel", minor: true, cell: ({ channel }) => channel },
              { title: "Status", cell: ({ status }) => <Pill tone={tones[status]}>{capitalise(status)}</Pill> },
              { title: "Last tried", kind: "number", minor: true, cell: ({ at }) => <Time at={at} /> },
            ]}
          />
        )}
      </LoadedPages>
    </Section>
  );
}

/** Warns that staff may not have heard of an approval. */
export function FailingMessages() {
  const latest = useQuery({
    queryKey: ["failing messages"],
    queryFn: () => body(api.GET("/api/v1/deliveries", { params: { query: { status: "failing", limit: 1 } } })),
    refetchInterval: 5000,
  }).data?.items[0];
  return (
    latest && (
      <Notice tone="amber">
        A message through {latest.channel} has not arrived: {latest.error}.{" "}
        <Link to="/settings/{-$section}" params={{ section: "channels" }}>
          See the messages
        </Link>
      </Notice>
    )
  );
}
