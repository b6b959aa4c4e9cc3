import type { Call, Schemas } from "../api/types";
import { capitalise, formatAmount, formatCount, formatMilliseconds } from "../lib/format";
import { Facts } from "../ui/Page";
import { Notice } from "../ui/states";
import { BoundTools } from "./BoundTools";
import { CallStatus } from "./CallParts";
import { StepCall } from "./StepCall";

export function Trace({ run }: { run: Schemas["Run"] }) {
  const tokens = run.steps.reduce((sum, step) => sum + step.input_tokens + step.output_tokens, 0);
  return (
    <>
      <Facts
        of={{
          Status: <CallStatus call={run} />,
          Time: run.finished_at && formatMilliseconds(Date.parse(run.finished_at) - Date.parse(run.created_at)),
          Tokens: formatCount(tokens),
          Cost: run.cost && formatAmount(run.cost),
        }}
      />
      {run.error && <Notice tone="red">{capitalise(run.error.message)}</Notice>}
      {run.warnings?.map((warning) => (
        <Notice key={warning} tone="amber">
          {warning}
        </Notice>
      ))}
      <ol className="steps">
        <li>
          <BoundTools bound={run.bound} unbound={run.unbound} withheld={run.withheld} />
        </li>
        {run.steps.map((step, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a step is known by its number
          <Step key={index} number={index + 1} step={step} calls={run.calls} />
        ))}
      </ol>
    </>
  );
}

function Step({ number, step, calls }: { number: number; step: Schemas["Step"]; calls: Call[] }) {
  const events = calls.flatMap(({ event }) => event ?? []);
  const cached = step.cached_tokens > 0 ? ` (${formatCount(step.cached_tokens)} cached)` : "";
  return (
    <li className="stack tight">
      <div className="row wrap">
        <h3>Step {number}</h3>
        <span className="hint">
          {step.model} · {formatCount(step.input_tokens)} in{cached}, {formatCount(step.output_tokens)} out ·{" "}
          {formatMilliseconds(step.duration_ms)}
        </span>
      </div>
      {step.closing && <p className="hint">The model was told to answer without tools.</p>}
      {step.reasoning && <p className="reply muted">{step.reasoning}</p>}
      {step.text && <p className="reply">{step.text}</p>}
      {step.calls?.map((call) => (
        <StepCall key={call.id} call={call} record={calls.find(({ id }) => id === call.call)} events={events} />
      ))}
    </li>
  );
}
