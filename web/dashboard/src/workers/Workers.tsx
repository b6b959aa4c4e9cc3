import { queryOptions, useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import { Section } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { None, PagedTable } from "../ui/Table";
import { Time } from "../ui/Time";

type Worker = Schemas["Worker"];

export const workersQuery = queryOptions({
  queryKey: ["workers"],
  queryFn: async () => (await body(api.GET("/api/v1/workers"))).items,
  refetchInterval: 5000,
});

// Not a warning: functions that run in their callers' processes need no worker.
export const WorkerStatus = ({ worker }: { worker?: Worker }) =>
  worker?.connected.length ? <Pill tone="green">{worker.connected.length} connected</Pill> : <Pill>Not connected</Pill>;

export function Workers() {
  const workers = useQuery(workersQuery).data;
  if (!workers?.length) return null;
  return (
    <Section plain title="Workers" description="Your processes that are waiting to run function tools.">
      <PagedTable
        label="Workers"
        rows={workers}
        rowKey={({ name }) => name}
        columns={[
          { title: "Worker", cell: ({ name }) => <span className="strong">{name}</span> },
          { title: "Status", cell: (worker) => <WorkerStatus worker={worker} /> },
          {
            title: "Processes",
            kind: "fill",
            cell: ({ connected }) =>
              connected.map(({ instance, key }) => `${instance || "Unnamed"} (${key})`).join(", ") || <None />,
          },
          { title: "Tools", kind: "number", minor: true, cell: ({ tools }) => tools.length },
          {
            title: "Last seen",
            kind: "number",
            minor: true,
            cell: ({ seen_at }) => (seen_at ? <Time at={seen_at} /> : <None />),
          },
        ]}
      />
    </Section>
  );
}
