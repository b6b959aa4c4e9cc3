import { isFinished } from "../api/queries";
import type { Call, Schemas, WorkflowStep } from "../api/types";
import type { Step } from "../operate/WorkflowTrace";

export type State = Omit<Schemas["StepState"], "status"> & {
  status: Schemas["StepState"]["status"] | "running" | "undoing";
};

/** A call tells how its steps stood at its last pause. Since then, the records of what they made say more. */
export function statesOf(call: Call, records: Step[]): State[] {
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

const calls = ({ tool, prompt }: WorkflowStep) => Boolean(tool ?? prompt);

/** Fills in the steps of an unfinished run that have left no record: a read has none until it ends. */
export function withImplied(states: State[], steps: WorkflowStep[], running: boolean): State[] {
  const stateOf = (step?: WorkflowStep) => states.find(({ name }) => name === step?.name);
  const last = steps.findLastIndex(stateOf);
  let at = last;
  const implied: State[] = [];
  if (running && states.every(({ status }) => status === "done" || status === "skipped")) {
    const state = stateOf(steps[last]);
    const looping = steps[last]?.for_each && state?.status === "done" && state.calls !== state.succeeded;
    const next = looping ? last : steps.findIndex((step, index) => index > last && calls(step));
    const step = steps[next];
    // One with a condition may be skipped instead.
    if (step && (looping || !step.when)) {
      implied.push({ ...stateOf(step), name: step.name, status: "running" });
      at = next;
    }
  }
  for (const step of steps.filter((step, index) => index < at && !stateOf(step))) {
    if (!step.when) implied.push({ name: step.name, status: "done" });
    else if (calls(step) && !step.for_each) implied.push({ name: step.name, status: "skipped" });
  }
  return [...states.filter(({ name }) => !implied.some((other) => other.name === name)), ...implied];
}
