import type { Schemas } from "../api/types";
import { Pill, type Tone } from "../ui/Pill";

export type Decision = Schemas["DryRun"]["decision"];

export const effects = { deny: "Deny", user_approval: "Ask the user", staff_approval: "Ask staff" };

export const decisions: Record<Decision, string> = { allow: "Allow", ...effects };

const tones: Record<Decision, Tone> = { allow: "green", deny: "red", user_approval: "amber", staff_approval: "amber" };

export function DecisionPill({ decision, watching }: { decision: string | undefined; watching?: boolean }) {
  const known = decision as Decision | undefined;
  if (!known) return <Pill>Undecided</Pill>;
  if (watching) return <Pill>Watching: {decisions[known].toLowerCase()}</Pill>;
  return <Pill tone={tones[known]}>{decisions[known]}</Pill>;
}
