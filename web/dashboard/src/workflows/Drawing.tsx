import { useQuery } from "@tanstack/react-query";
import { Bot, Calculator, GitBranch, type LucideIcon, Repeat, ShieldCheck, Undo2, Wrench } from "lucide-react";
import { callQuery, isFinished } from "../api/queries";
import type { Call, Schemas, WorkflowStep } from "../api/types";
import { capitalise, formatCount, plural } from "../lib/format";
import { CallStatus } from "../operate/CallParts";
import { type Step, stepsQuery } from "../operate/WorkflowTrace";
import { Button } from "../ui/Button";
import { Pill, type Tone } from "../ui/Pill";
import { ErrorNotice, reveal } from "../ui/states";
import { Time } from "../ui/Time";
import { kindOf } from "./workflows";

type State = Omit<Schemas["StepState"], "status"> & { status: Schemas["StepState"]["status"] | "running" | "undoing" };

const icons = { tool: Wrench, model: Bot, require: ShieldCheck, value: Calculator };

const tones: Record<State["status"], Tone | undefined> = {
  running: "accent",
  undoing: "accent",
  waiting: "amber",
  done: "green",
  skipped: undefined,
  failed: "red",
  undone: "accent",
};

/** A call tells how its steps stood at its last pause. Since then, the records of what they made say more. */
function statesOf(call: Call, records: Step[]): State[] {
  const states = new Map<string, State>(call.steps?.map((state) => [state.name, state]));
  if (isFinished(call)) return [...states.values()];
  for (const [name = "", all] of Map.groupBy(records, ({ step }) => step)) {
    const known = states.get(name);
    const undos = all.filter((record) => "undoes" in record);
    const made = all.filter((record) => !undos.includes(record));
    const has = (status: Step["status"]) => all.some((record) => record.status === status);
    const count = (some: Step[]) => some.filter(({ status }) => status === "succeeded").length;
    const [succeeded, undone] = [count(made), count(undos)];
    let status: State["status"] = "done";
    if (has("pending")) status = "waiting";
    else if (has("running")) status = undos.length > 0 ? "undoing" : "running";
    else if (made.some((record) => record.status === "failed")) status = "failed";
    else if (undone === succeeded) status = "undone";
    states.set(name, { ...known, name, status, succeeded, undone });
  }
  return [...states.values()];
}

/** What became of a step that left no record, though a later one has begun. */
function passedOver(step: WorkflowStep): State | undefined {
  const { name, when, for_each } = step;
  if (!when) return { name, status: "done" };
  return (step.tool ?? step.prompt) && !for_each ? { name, status: "skipped" } : undefined;
}

interface Props {
  steps: WorkflowStep[];
  /** The call to show on it. */
  run?: string;
  onClear(): void;
}

/** A workflow's steps in their order, with how far one run has come. */
export function Drawing({ steps, run = "", onClear }: Props) {
  const { data: call, error } = useQuery({ ...callQuery(run), enabled: run !== "" });
  const live = call !== undefined && !isFinished(call);
  const records = useQuery({ ...stepsQuery(run, false), enabled: live }).data ?? [];
  const states = call ? statesOf(call, records) : [];
  const stateOf = (step: WorkflowStep) => states.find(({ name }) => name === step.name);
  const reached = live ? steps.findLastIndex(stateOf) : 0;
  const gone = states.filter(({ name }) => !steps.some((step) => step.name === name));
  if (steps.length === 0) return null;
  return (
    <section className="card stack" aria-label="Drawing">
      {call && (
        <div key={call.id} className="row wrap run-header" ref={reveal}>
          <span className="strong">
            Run from <Time at={call.created_at} />
          </span>
          <CallStatus call={call} />
          <span className="grow" />
          <Button small onClick={onClear}>
            Hide run
          </Button>
        </div>
      )}
      <ol className="drawing">
        {steps.map((step, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: while one is typed, two steps may share a name
          <Node key={index} step={step} state={stateOf(step) ?? (index < reached ? passedOver(step) : undefined)} />
        ))}
      </ol>
      {gone.length > 0 && (
        <p className="hint">
          This run had steps that have since been renamed or removed:{" "}
          {gone.map(({ name, status }) => `${name} (${status})`).join(", ")}.
        </p>
      )}
      <ErrorNotice error={error} />
    </section>
  );
}

function Node({ step, state }: { step: WorkflowStep; state?: State }) {
  const { name, when, for_each, parallel = 1, undo } = step;
  const kind = kindOf(step);
  const tone = state && tones[state.status];
  return (
    <li aria-label={`Drawn step ${name}`}>
      <div className="node" data-tone={tone} data-status={state?.status} data-repeats={Boolean(for_each)}>
        <div className="row">
          <span className="grow name truncate">{name}</span>
          {state && <Pill tone={tone}>{capitalise(state.status)}</Pill>}
        </div>
        <Line icon={icons[kind]} text={(kind === "model" ? step.model?.name : step[kind]) || capitalise(kind)} />
        {when && <Line icon={GitBranch} text={`When ${when}`} />}
        {for_each && <Line icon={Repeat} text={`Each of ${for_each}${parallel > 1 ? `, ${parallel} at once` : ""}`} />}
        {undo && <Line icon={Undo2} text={`Undo: ${undo.tool}`} />}
        {state && <Counts state={state} repeats={Boolean(for_each)} />}
      </div>
    </li>
  );
}

const Line = ({ icon: Icon, text }: { icon: LucideIcon; text: string }) => (
  <div className="row hint" title={text}>
    <Icon />
    <span className="clamp">{text}</span>
  </div>
);

function Counts({ state, repeats }: { state: State; repeats: boolean }) {
  const { status, calls, succeeded = 0, undone = 0, unknown, undo_error } = state;
  return (
    <>
      {repeats && status !== "skipped" && (
        <p className="hint">
          {formatCount(succeeded)}
          {calls ? ` of ${formatCount(calls)}` : ""} done{undone > 0 && `, ${formatCount(undone)} undone`}
        </p>
      )}
      {unknown && <p className="field-error">{plural(unknown, "unknown outcome")}</p>}
      {undo_error && <p className="field-error">Not undone: {undo_error}</p>}
    </>
  );
}
