import type { ReactNode } from "react";
import { useTitle } from "../ui/Page";

/** The frame of the pages that come before signing in. */
export function Doorway({ title, children }: { title: string; children: ReactNode }) {
  useTitle(title);
  return (
    <main className="doorway">
      <img src="/favicon.svg" alt="Toolcrib" width={36} height={36} />
      <h1>{title}</h1>
      <div className="card stack">{children}</div>
    </main>
  );
}
