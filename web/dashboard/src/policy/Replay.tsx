import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Rewind } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { type Progress, resultOf, streamed } from "../api/progress";
import type { Schemas } from "../api/types";
import { refuseUnparsed } from "../form/lens";
import { capitalise, formatCount, plural } from "../lib/format";
import { same } from "../lib/json";
import { Chart } from "../operate/Chart";
import { dayLabels, periods, stepsOf } from "../operate/periods";
import { Button } from "../ui/Button";
import { Filter } from "../ui/filters";
import { Section } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { ErrorNotice, Meter, Notice } from "../ui/states";
import { PagedTable, Table } from "../ui/Table";
import { Time } from "../ui/Time";
import { DecisionPill } from "./decisions";
import type { Reach } from "./Rules";

type Result = Schemas["Replay"];
type Days = "7d" | "30d";

interface Props {
  /** The objects as they are typed, under their stored names. */
  draft: Schemas["Document"];
  reach: Reach;
  plain?: boolean;
}

/** What the rules as they are typed would have made of past calls. */
export function Replay({ draft, reach, plain }: Props) {
  const [period, setPeriod] = useState<Days>("7d");
  const [asked, setAsked] = useState<{ at: number; of: unknown }>();
  const [progress, setProgress] = useState<Progress>();
  // An edit drops the result, and ends a replay that is under way.
  const at = asked && same(asked.of, [draft, period]) ? asked.at : undefined;
  const { data, error, isFetching } = useQuery({
    queryKey: ["replay", at],
    enabled: at !== undefined,
    staleTime: "static",
    gcTime: 0,
    retry: false,
    queryFn({ signal }) {
      refuseUnparsed(draft);
      const params = { query: { ...reach, since: stepsOf(period).since } };
      return resultOf<Result>(api.POST("/api/v1/replay", { ...streamed, params, body: draft, signal }), setProgress);
    },
  });
  function start() {
    setProgress(undefined);
    setAsked({ at: Date.now(), of: [draft, period] });
  }
  const actions = (
    <div className="row">
      <Filter<Days>
        label="Period to replay"
        options={{ "7d": periods["7d"], "30d": periods["30d"] }}
        value={period}
        onChange={(chosen = "7d") => setPeriod(chosen)}
      />
      <Button icon={Rewind} busy={isFetching} onClick={start}>
        Replay
      </Button>
    </div>
  );
  return (
    <Section
      plain={plain}
      title="Replay"
      description="What the rules as typed would have made of past calls. Nothing is sent, and limits are not replayed."
      actions={actions}
    >
      {isFetching && (
        <Meter progress={progress}>
          {progress ? `${formatCount(progress.done)} of ${plural(progress.total, "call")}` : "Starting"}
        </Meter>
      )}
      <ErrorNotice error={error} />
      {data && <Outcome result={data} period={period} showTool={!reach.tool} />}
    </Section>
  );
}

const kinds = [
  { count: "denied", label: "denied", tone: "red" },
  { count: "asked", label: "asked about", tone: "amber" },
  { count: "allowed", label: "let through", tone: "green" },
  { count: "undecided", label: "undecided", tone: undefined },
] as const;

function Outcome({ result, period, showTool }: { result: Result; period: Days; showTool: boolean }) {
  const { calls, changed, undecided, days, by_rule, items } = result;
  if (calls === 0) return <Notice>No call reached the rules in this period.</Notice>;
  if (items.length === 0) return <Notice tone="green">No decision would change, of {plural(calls, "call")}.</Notice>;
  const points = stepsOf(period).starts.map((start) => {
    const day = days.find(({ day }) => Date.parse(day) === start);
    const parts = kinds.map(({ count, label, tone }) => ({ label, tone, value: day?.[count] ?? 0 }));
    return { start, label: dayLabels.format(start), value: parts.reduce((sum, { value }) => sum + value, 0), parts };
  });
  return (
    <>
      <Chart
        title="Decisions that would change"
        total={formatCount(changed)}
        note={`of ${plural(calls, "call")}`}
        points={points}
        format={formatCount}
      />
      <div className="row wrap tight" role="status">
        {kinds.map(({ count, label, tone }) => (
          <Pill key={count} tone={tone}>
            {formatCount(days.reduce((sum, day) => sum + day[count], 0))} {label}
          </Pill>
        ))}
      </div>
      {undecided > 0 && <p className="hint">An undecided call's record lacks something that these rules read.</p>}
      {by_rule.length > 0 && (
        <Table
          label="Changes by rule"
          rows={by_rule}
          rowKey={({ rules, after }) => JSON.stringify([rules, after])}
          columns={[
            {
              title: "Rules",
              kind: "fill",
              cell: ({ rules }) => <span className="name">{rules.join(", ") || "No rule"}</span>,
            },
            { title: "Would be", cell: ({ after }) => <DecisionPill decision={after} /> },
            { title: "Calls", kind: "number", cell: ({ calls }) => formatCount(calls) },
          ]}
        />
      )}
      <PagedTable
        label="Calls that would change"
        rows={items}
        rowKey={({ call }) => call}
        columns={[
          {
            title: "Call",
            kind: "fill",
            cell: ({ call, tool, created_at, rules, why = "" }) => (
              <div className="lines">
                {/* In a tab of its own, as the rules here may not be saved. */}
                <Link to="/calls/$id" params={{ id: call }} target="_blank" className="row-link truncate">
                  {showTool && `${tool}, `}
                  <Time at={created_at} />
                </Link>
                <span className="muted wrapping">{capitalise(why) || rules.join(", ")}</span>
              </div>
            ),
          },
          { title: "Was", minor: true, cell: ({ before }) => <DecisionPill decision={before} /> },
          { title: "Would be", cell: ({ after }) => <DecisionPill decision={after} /> },
        ]}
      />
    </>
  );
}
