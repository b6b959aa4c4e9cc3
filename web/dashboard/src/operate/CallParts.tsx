import { useQuery } from "@tanstack/react-query";
import { isFinished, wholeResult } from "../api/queries";
import type { Call } from "../api/types";
import { formatMilliseconds, humanise } from "../lib/format";
import { prettyText } from "../lib/json";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Pill, StatusPill } from "../ui/Pill";
import { ErrorNotice, Notice } from "../ui/states";

export const channels: Record<string, string> = {
  rest: "REST",
  mcp: "MCP",
  run: "Agent run",
  widget: "Widget",
  test: "Test",
};

export function CallStatus({ call }: { call: Pick<Call, "status"> & Partial<Pick<Call, "error" | "cached">> }) {
  if (call.error) return <Pill tone="red">{call.error.code}</Pill>;
  return call.cached ? <Pill tone="green">Cached</Pill> : <StatusPill status={call.status} />;
}

/** What the model got, with a way to the whole result when that was a preview. */
export function CallResult({ call }: { call: Call }) {
  const whole = useQuery({
    queryKey: ["whole result", call.id],
    queryFn: () => wholeResult(call.id).then(prettyText),
    enabled: false,
    staleTime: "static",
  });
  if (!isFinished(call)) return null;
  return (
    <>
      {call.warnings?.map((warning) => (
        <Notice key={warning} tone="amber">
          {warning}
        </Notice>
      ))}
      <Code label={whole.data ? "Whole result" : "Result"} text={whole.data ?? prettyText(call.content)} />
      {call.handle && !whole.data && (
        <div>
          <Button small busy={whole.isFetching} onClick={() => whole.refetch()}>
            Show the whole result
          </Button>
        </div>
      )}
      <ErrorNotice error={whole.error} />
    </>
  );
}

/** What each stage of the pipeline decided, and when. */
export function Timeline({ stages = [] }: Pick<Call, "stages">) {
  // A person takes so much longer than the rest that their time is left off the scale.
  const lengths = stages.map(({ name, duration_ms }) => (name === "decision" ? 0 : duration_ms));
  const upTo = (end: number) => lengths.slice(0, end).reduce((sum, length) => sum + length, 0);
  const share = (ms: number) => `${(99 * ms) / (upTo(lengths.length) || 1)}%`;
  return (
    <ol className="timeline" aria-label="Stages">
      {stages.map(({ name, decision, duration_ms }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: stages repeat, and are only ever appended
        <li key={index}>
          <span className="strong">{humanise(name)}</span>
          <span className="muted">{decision}</span>
          <span className="track">
            <span style={{ left: share(upTo(index)), width: share(lengths[index] ?? 0) }} />
          </span>
          <span className="muted figure">{formatMilliseconds(duration_ms)}</span>
        </li>
      ))}
    </ol>
  );
}
