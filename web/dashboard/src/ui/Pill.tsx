import type { ReactNode } from "react";
import { humanise } from "../lib/format";

export type Tone = "green" | "amber" | "red" | "accent";

export function Pill({ tone, title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className="pill" data-tone={tone} title={title}>
      {children}
    </span>
  );
}

const tones: Record<string, Tone> = {
  succeeded: "green",
  approved: "green",
  embedded: "green",
  created: "green",
  active: "green",
  answered: "green",
  open: "amber",
  needs_authentication: "amber",
  pending: "amber",
  running: "accent",
  failed: "red",
  denied: "red",
  deleted: "red",
};

export const StatusPill = ({ status }: { status: string }) => <Pill tone={tones[status]}>{humanise(status)}</Pill>;
