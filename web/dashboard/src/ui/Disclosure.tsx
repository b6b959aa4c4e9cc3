import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  title: ReactNode;
  /** Open from the start. */
  open?: boolean;
  needed?: boolean;
  children: ReactNode;
}

/** Tucks its children away. It opens by itself when `needed`, as for a mistake inside. */
export function Disclosure({ title, open, needed, children }: Props) {
  const reveal = (details: HTMLDetailsElement | null) => {
    if (details && needed) details.open = true;
  };
  return (
    <details className="disclosure" open={open} ref={reveal}>
      <summary>
        <ChevronRight /> {title}
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
