import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ChartColumn } from "lucide-react";
import { useState } from "react";
import { api, body } from "../api/client";
import { formatAmount, formatCount, formatMilliseconds } from "../lib/format";
import { Filter } from "../ui/filters";
import { Section } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { type Period, stepsOf } from "./periods";

const groupings = { tool: "Tool", agent: "Agent", user: "User", error_code: "Error" };

export function Breakdown({ period, agent }: { period: Period; agent: string | undefined }) {
  const [by, setBy] = useState<keyof typeof groupings>("tool");
  const query = useQuery({
    queryKey: ["usage by", by, period, agent],
    queryFn: async () =>
      (await body(api.GET("/api/v1/usage", { params: { query: { by, agent, since: stepsOf(period).since } } }))).items,
    refetchInterval: 30_000,
  });
  return (
    <Section
      plain
      title="Breakdown"
      actions={<Filter label="Group by" options={groupings} value={by} onChange={(chosen = "tool") => setBy(chosen)} />}
    >
      <LoadedList query={query} empty={<Empty icon={ChartColumn} title="No calls in this period" />}>
        {(groups) => (
          <PagedTable
            label="Breakdown"
            rows={groups.toSorted((a, b) => b.calls - a.calls)}
            rowKey={({ group }) => group}
            columns={[
              {
                title: groupings[by],
                kind: "fill",
                cell: ({ group }) =>
                  group ? (
                    <Link to="/calls" search={{ agent, period, [by]: group }} className="row-link name">
                      {group}
                    </Link>
                  ) : (
                    <span className="muted">None</span>
                  ),
              },
              { title: "Calls", kind: "number", cell: ({ calls }) => formatCount(calls) },
              { title: "Errors", kind: "number", cell: ({ errors }) => formatCount(errors) },
              { title: "Cache hits", kind: "number", minor: true, cell: ({ cache_hits }) => formatCount(cache_hits) },
              {
                title: "Mean latency",
                kind: "number",
                minor: true,
                cell: ({ mean_ms }) => formatMilliseconds(mean_ms),
              },
              { title: "Cost", kind: "number", cell: ({ cost }) => formatAmount(cost) },
            ]}
          />
        )}
      </LoadedList>
    </Section>
  );
}
