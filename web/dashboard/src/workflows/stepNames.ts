import type { Workflow } from "../api/types";

export const isStepName = (name: string) => /^[A-Za-z_]\w{0,63}$/.test(name);

// A reading of a step comes before quoted text, which is matched only to be passed over.
const stepReading =
  /(?<![\w.])steps\s*(?:\.\??\s*(\w+)|\[\??\s*["'](\w+)["'])|["'](\w+)["']\s+in\s+steps\b|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/g;

/** Has each expression that read one step read it under its new name. */
export function withStepReadAs(workflow: Workflow, from: string, to: string): Workflow {
  const follow = (expression?: string) =>
    expression?.replace(stepReading, (whole, field?: string, key?: string, sought?: string) => {
      if ((field ?? key ?? sought) !== from) return whole;
      const at = sought ? 1 : whole.lastIndexOf(from);
      return whole.slice(0, at) + to + whole.slice(at + from.length);
    });
  const steps = workflow.steps.map((step) => ({
    ...step,
    when: follow(step.when),
    for_each: follow(step.for_each),
    value: follow(step.value),
    inputs:
      step.inputs &&
      Object.fromEntries(Object.entries(step.inputs).map(([name, value]) => [name, follow(value) ?? ""])),
  }));
  return { ...workflow, steps, output: follow(workflow.output) };
}
