import { useRef } from "react";

/** Has an expression read a member of a variable, such as steps.order, under its new name. */
export function readAs(expression: string | undefined, variable: string, from: string, to: string) {
  // A reading comes before quoted text, which is matched only to be passed over.
  const reading = new RegExp(
    String.raw`(?<![\w.])${variable}\s*(?:\.\??\s*(\w+)|\[\??\s*["'](\w+)["'])|["'](\w+)["']\s+in\s+${variable}\b` +
      String.raw`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`,
    "g",
  );
  return expression?.replace(reading, (whole, field?: string, key?: string, sought?: string) => {
    if ((field ?? key ?? sought) !== from) return whole;
    const at = sought ? 1 : whole.lastIndexOf(from);
    return whole.slice(0, at) + to + whole.slice(at + from.length);
  });
}

interface Source {
  when?: string;
  for_each?: string;
  value?: string;
  inputs?: Record<string, string>;
}

/** Passes each expression of a fact or a step through a function. */
export const withExpressions = <T extends Source>(
  source: T,
  change: (expression?: string) => string | undefined,
): T => ({
  ...source,
  when: change(source.when),
  for_each: change(source.for_each),
  value: change(source.value),
  inputs:
    source.inputs &&
    Object.fromEntries(Object.entries(source.inputs).map(([name, value]) => [name, change(value) ?? ""])),
});

/** Gives the function to call as one of some names is typed, which calls `follow` whenever expressions should. */
export function useRenaming(names: (string | undefined)[], follow: (from: string, to: string) => void) {
  // While a name is half typed it may be empty or another's, and expressions keep the last one that was neither.
  const halfTyped = useRef<{ index: number; typed: string; read: string }>(undefined);
  return (index: number, name: string) => {
    const [typed, half] = [names[index] ?? "", halfTyped.current];
    const read = half?.index === index && half.typed === typed ? half.read : typed;
    const isOwn = (candidate: string) =>
      /^[A-Za-z_]\w{0,63}$/.test(candidate) && names.every((other, at) => at === index || other !== candidate);
    halfTyped.current = isOwn(name) ? undefined : { index, typed: name, read };
    if (isOwn(name) && isOwn(read)) follow(read, name);
  };
}
