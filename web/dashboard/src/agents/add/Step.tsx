import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas, Tool } from "../../api/types";

export interface StepProps {
  onBack(): void;
  onClose(): void;
}

/** An action, as the tool that it becomes. An imported API's is stored already, and has no connector. */
export interface Picked {
  /** The app and the action, in words. */
  trail: string;
  tool: Tool;
  connector?: Schemas["Connector"];
}

interface ChoiceProps {
  title: string;
  summary?: string;
  tile?: ReactNode;
  badge?: ReactNode;
  disabled?: boolean;
  onClick(): void;
}

export function ChoiceButton({ title, summary, tile, badge, ...rest }: ChoiceProps) {
  return (
    <button type="button" className="choice" {...rest}>
      {tile && (
        <span className="tile strong" aria-hidden>
          {tile}
        </span>
      )}
      <span className="grow lines">
        <span className="strong truncate">{title}</span>
        <span className="muted clamp">{summary}</span>
      </span>
      {badge}
      <ChevronRight />
    </button>
  );
}
