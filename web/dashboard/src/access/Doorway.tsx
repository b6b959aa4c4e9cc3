import type { ReactNode } from "react";
import { useTitle } from "../ui/Page";

/** The frame of the pages that come before signing in, or that a link leads to for one answer. */
export function Doorway({ title, wide, children }: { title: string; wide?: boolean; children: ReactNode }) {
  useTitle(title);
  return (
    <main className="doorway">
      <img src="/favicon.svg" alt="Toolcrib" width={36} height={36} />
      <h1>{title}</h1>
      <div className={wide ? "wide stack" : "card stack"}>{children}</div>
    </main>
  );
}
