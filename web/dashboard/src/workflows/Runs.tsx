import { Link } from "@tanstack/react-router";
import { Play } from "lucide-react";
import { api } from "../api/client";
import { usePages } from "../api/queries";
import { formatDateTime } from "../lib/format";
import { CallStatus } from "../operate/CallParts";
import { Empty, LoadedPages } from "../ui/states";
import { None, Table } from "../ui/Table";

/** A workflow's runs, the latest first. Choosing one shows it on the drawing. */
export function Runs({ workflow }: { workflow: string }) {
  const query = usePages(
    ["runs of", workflow],
    (page) => api.GET("/api/v1/calls", { params: { query: { ...page, workflow } } }),
    3000,
  );
  const empty = (
    <Empty icon={Play} title="No runs yet">
      Run it here, or make it a tool of an agent.
    </Empty>
  );
  return (
    <LoadedPages query={query} empty={empty}>
      {(calls) => (
        <Table
          label="Runs"
          rows={calls}
          rowKey={({ id }) => id}
          columns={[
            {
              title: "Began",
              kind: "fill",
              cell: ({ id, created_at }) => (
                <Link
                  to="/workflows/$name"
                  params={{ name: workflow }}
                  search={{ tab: "runs", run: id }}
                  className="row-link"
                >
                  {formatDateTime(created_at)}
                </Link>
              ),
            },
            { title: "Status", cell: (call) => <CallStatus call={call} /> },
            { title: "Agent", minor: true, cell: ({ agent }) => agent ?? <None /> },
            { title: "User", minor: true, cell: ({ user }) => user ?? <None /> },
          ]}
        />
      )}
    </LoadedPages>
  );
}
