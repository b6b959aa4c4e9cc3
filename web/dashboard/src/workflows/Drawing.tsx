import { useQuery } from "@tanstack/react-query";
import { Bot, Calculator, GitBranch, type LucideIcon, Repeat, ShieldCheck, Undo2, Wrench } from "lucide-react";
import { callQuery, isFinished } from "../api/queries";
import type { WorkflowStep } from "../api/types";
import { capitalise, formatCount, plural } from "../lib/format";
import { CallStatus } from "../operate/CallParts";
import { stepsQuery } from "../operate/WorkflowTrace";
import { Button } from "../ui/Button";
import { Pill, type Tone } from "../ui/Pill";
import { ErrorNotice, reveal } from "../ui/states";
import { Time } from "../ui/Time";
import { type State, statesOf, withImplied } from "./progress";
import { kindOf } from "./workflows";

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
  const known = call ? statesOf(call, records) : [];
  const states = live ? withImplied(known, steps, call.status === "running") : known;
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
          <Node key={index} step={step} state={states.find(({ name }) => name === step.name)} />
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
