import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { api, body } from "../api/client";
import { agentsQuery, useNames } from "../api/queries";
import type { Schemas } from "../api/types";
import { formatAmount, formatCount, formatMilliseconds } from "../lib/format";
import { Filter } from "../ui/filters";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { tabIn } from "../ui/Tabs";
import { Breakdown } from "./Breakdown";
import { Chart } from "./Chart";
import { FirstSteps } from "./FirstSteps";
import { dayLabels, type Period, periods, stepsOf } from "./periods";
import { UnknownNotice } from "./UnknownPage";

type Usage = Schemas["Usage"];
type Series = { start: number; label: string; usage?: Usage }[];

async function readSeries(period: Period, agent: string | undefined): Promise<Series> {
  const { by, since, starts } = stepsOf(period);
  const { items } = await body(api.GET("/api/v1/usage", { params: { query: { by, since, agent } } }));
  const groups = new Map(items.map((usage) => [Date.parse(usage.group), usage]));
  const labels = by === "day" ? dayLabels : new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
  return starts.map((start) => ({ start, label: labels.format(start), usage: groups.get(start) }));
}

export function OverviewPage() {
  const search = useSearch({ from: "/app/" });
  const navigate = useNavigate({ from: "/" });
  const { agent } = search;
  const period = tabIn(periods, search.period);
  const agents = useNames(agentsQuery);
  const query = useQuery({
    queryKey: ["usage", period, agent],
    queryFn: () => readSeries(period, agent),
    placeholderData: keepPreviousData,
    refetchInterval: 30_000,
  });
  const actions = (
    <>
      <Filter
        label="Agent"
        all="All agents"
        options={agents}
        value={agent}
        onChange={(agent) => navigate({ search: { ...search, agent }, replace: true })}
      />
      <Filter
        label="Period"
        options={periods}
        value={period}
        onChange={(period) => navigate({ search: { ...search, period }, replace: true })}
      />
    </>
  );
  return (
    <Page title="Overview" description="How your tools are doing." actions={actions}>
      <UnknownNotice agent={agent} />
      <FirstSteps />
      <Loaded query={query}>
        {(series) => (
          <>
            <Charts series={series} />
            <Breakdown period={period} agent={agent} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Charts({ series }: { series: Series }) {
  // A chart needs only the nearest double of an exact amount.
  const cost = (usage: Usage) => Number(JSON.stringify(usage.cost));
  const points = (measure: (usage: Usage) => number) =>
    series.map(({ usage, ...step }) => ({ ...step, value: usage ? measure(usage) : 0 }));
  const sum = (measure: (usage: Usage) => number) => points(measure).reduce((total, { value }) => total + value, 0);
  const calls = sum((usage) => usage.calls);
  const counted = (measure: (usage: Usage) => number) => ({
    total: formatCount(sum(measure)),
    points: points(measure),
    format: formatCount,
  });
  const share = (measure: (usage: Usage) => number) =>
    calls > 0 ? `${((100 * sum(measure)) / calls).toFixed(1)}% of calls` : undefined;
  const slowest = Math.max(...points((usage) => usage.max_ms).map(({ value }) => value));
  return (
    <div className="charts">
      <Chart title="Calls" {...counted((usage) => usage.calls)} />
      <Chart title="Errors" tone="red" {...counted((usage) => usage.errors)} note={share((usage) => usage.errors)} />
      <Chart
        title="Latency"
        total={calls > 0 ? formatMilliseconds(sum((usage) => usage.mean_ms * usage.calls) / calls) : "—"}
        note={calls > 0 ? `mean; slowest ${formatMilliseconds(slowest)}` : undefined}
        points={points((usage) => usage.mean_ms)}
        format={formatMilliseconds}
      />
      <Chart
        title="Cache hits"
        tone="green"
        {...counted((usage) => usage.cache_hits)}
        note={share((usage) => usage.cache_hits)}
      />
      <Chart title="Cost" total={formatAmount(sum(cost))} points={points(cost)} format={formatAmount} />
    </div>
  );
}
