import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import { Download, ScrollText } from "lucide-react";
import { api, body } from "../api/client";
import { agentsQuery, useNames, usePages } from "../api/queries";
import type { Call } from "../api/types";
import { download } from "../lib/download";
import { formatAmount, formatMilliseconds } from "../lib/format";
import { useSettled } from "../lib/hooks";
import { ruleUsageQuery } from "../policy/Rules";
import { Button } from "../ui/Button";
import { Filter, SearchBox } from "../ui/filters";
import { Page } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { Empty, ErrorNotice, LoadedPages, NoMatches } from "../ui/states";
import { None, Table } from "../ui/Table";
import { tabIn } from "../ui/Tabs";
import { Time } from "../ui/Time";
import { CallStatus, channels } from "./CallParts";
import { periods, stepsOf } from "./periods";
import { UserName } from "./UserName";

const statuses: Record<string, string> = {
  succeeded: "Succeeded",
  failed: "Failed",
  pending: "Pending",
  running: "Running",
};

export function CallsPage() {
  const search = useSearch({ from: "/app/calls" });
  const navigate = useNavigate({ from: "/calls" });
  const agents = useNames(agentsQuery);
  const rules = [...new Set(useQuery(ruleUsageQuery({})).data?.map(({ rule }) => rule))];
  const settled = useSettled(search, 200);
  const { period, status, ...names } = settled;
  const criteria = () => ({
    ...names,
    status: status as Call["status"] | undefined,
    since: period && stepsOf(tabIn(periods, period)).since,
  });
  const query = usePages(
    ["calls", settled],
    (page) => api.GET("/api/v1/calls", { params: { query: { ...page, ...criteria() } } }),
    5000,
  );
  // A plain link could not name the organisation, which goes in a header.
  const exporting = useMutation({
    mutationFn: async (format: "csv" | "jsonl") =>
      download(
        await body(api.GET("/api/v1/calls/export", { params: { query: { ...criteria(), format } }, parseAs: "blob" })),
        `calls.${format}`,
      ),
  });
  const filter = (name: keyof typeof search) => ({
    value: search[name],
    onChange(value?: string) {
      // A search takes the place of the one tool that a link led to.
      const dropped = name === "q" ? { tool: undefined } : {};
      void navigate({ search: (others: typeof search) => ({ ...others, ...dropped, [name]: value }), replace: true });
    },
  });

  const actions = (["csv", "jsonl"] as const).map((format) => (
    <Button
      key={format}
      icon={Download}
      busy={exporting.isPending && exporting.variables === format}
      onClick={() => exporting.mutate(format)}
    >
      Export {format.toUpperCase()}
    </Button>
  ));
  const empty = Object.values(settled).some(Boolean) ? (
    <NoMatches what="calls" />
  ) : (
    <Empty icon={ScrollText} title="No calls yet">
      Test a tool or chat with an agent, and each call is recorded here.
    </Empty>
  );
  return (
    <Page title="Calls" description="Every call, from every channel, with what each stage decided." actions={actions}>
      <div className="toolbar crowded">
        <SearchBox label="Tool name" {...filter("q")} />
        <SearchBox label="User ID" {...filter("user")} />
        <Filter label="Agent" all="All agents" options={agents} {...filter("agent")} />
        <Filter label="Status" all="All statuses" options={statuses} {...filter("status")} />
        <Filter label="Channel" all="All channels" options={channels} {...filter("channel")} />
        <Filter<string> label="Period" all="All time" options={periods} {...filter("period")} />
        {(rules.length > 0 || search.rule) && (
          <Filter label="Rule" all="All rules" options={rules} {...filter("rule")} />
        )}
        {search.tool && <Filter<string> label="Tool" all="All tools" options={[]} {...filter("tool")} />}
        {search.conversation && (
          <Filter<string> label="Conversation" all="All conversations" options={[]} {...filter("conversation")} />
        )}
        {search.error_code && <Filter<string> label="Error" all="All errors" options={[]} {...filter("error_code")} />}
      </div>
      <ErrorNotice error={exporting.error} />
      <LoadedPages query={query} empty={empty}>
        {(calls) => <CallTable calls={calls} />}
      </LoadedPages>
    </Page>
  );
}

const CallTable = ({ calls }: { calls: Call[] }) => (
  <Table
    label="Calls"
    rows={calls}
    rowKey={({ id }) => id}
    columns={[
      {
        title: "Tool",
        kind: "fill",
        cell: ({ id, tool, fact, rules }) => (
          <div className="row">
            <Link to="/calls/$id" params={{ id }} className="row-link name">
              {tool}
            </Link>
            {fact && <Pill>Fact</Pill>}
            <span className="grow hint truncate">{rules?.map(({ name }) => name).join(", ")}</span>
          </div>
        ),
      },
      { title: "Status", cell: (call) => <CallStatus call={call} /> },
      { title: "Agent", minor: true, cell: ({ agent }) => agent ?? <None /> },
      { title: "User", minor: true, cell: (call) => (call.user ? <UserName of={call} /> : <None />) },
      { title: "Channel", minor: true, cell: ({ channel }) => channels[channel] ?? channel },
      { title: "Duration", kind: "number", minor: true, cell: ({ duration_ms }) => formatMilliseconds(duration_ms) },
      { title: "Cost", kind: "number", minor: true, cell: ({ cost }) => (cost ? formatAmount(cost) : <None />) },
      {
        title: "Time",
        kind: "number",
        cell: ({ created_at }) => (
          <span className="muted">
            <Time at={created_at} />
          </span>
        ),
      },
    ]}
  />
);
