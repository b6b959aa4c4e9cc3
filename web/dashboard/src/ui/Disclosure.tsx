import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

/** Tucks its children away. It opens by itself when `needed`, as for a mistake inside. */
export function Disclosure({ title, needed, children }: { title: ReactNode; needed?: boolean; children: ReactNode }) {
  const reveal = (details: HTMLDetailsElement | null) => {
    if (details && needed) details.open = true;
  };
  return (
    <details className="disclosure" ref={reveal}>
      <summary>
        <ChevronRight /> {title}
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
