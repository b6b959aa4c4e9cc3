import { type ReactNode, useId } from "react";
import type { Fault } from "../api/types";
import { describeFault } from "../lib/format";

export interface Labelled {
  label: string;
  hint?: ReactNode;
  /** Leaves the label to screen readers, where a column's heading already says it. */
  hideLabel?: boolean;
}

interface ControlProps {
  id: string;
  "aria-invalid": boolean;
  "aria-describedby": string;
}

/** A control with its label, hint and errors. */
export function Field({
  label,
  hint,
  hideLabel,
  faults = [],
  children,
}: Labelled & { faults?: Fault[]; children: (props: ControlProps) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id} className={hideLabel ? "visually-hidden" : undefined}>
        {label}
      </label>
      {children({ id, "aria-invalid": faults.length > 0, "aria-describedby": `${id}-notes` })}
      <div id={`${id}-notes`} className="field-notes">
        <Faults faults={faults} />
        {hint && <p className="hint">{hint}</p>}
      </div>
    </div>
  );
}

export function Faults({ faults }: { faults: Fault[] }) {
  return [...new Set(faults.map(describeFault))].map((text) => (
    <p key={text} className="field-error" role="alert">
      {text}
    </p>
  ));
}

/** The faults of a group itself, which none of its fields would show. */
export const GroupFaults = ({ of }: { of: { faults: Fault[] } }) => (
  <Faults faults={of.faults.filter(({ field }) => !field)} />
);
