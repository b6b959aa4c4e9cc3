import type { Workflow } from "../api/types";
import { readAs, withExpressions } from "../lib/expressions";

/** Has each expression that read one step read it under its new name. */
export function withStepReadAs(workflow: Workflow, from: string, to: string): Workflow {
  const follow = (expression?: string) => readAs(expression, "steps", from, to);
  const steps = workflow.steps.map((step) => ({
    ...withExpressions(step, follow),
    require: follow(step.require),
    undo: step.undo && withExpressions(step.undo, follow),
  }));
  return { ...workflow, steps, output: follow(workflow.output) };
}
