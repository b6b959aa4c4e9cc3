import { useEffect, useReducer } from "react";
import { formatDateTime, formatRelative } from "../lib/format";
import type { Column } from "./Table";

export function Time({ at }: { at: string }) {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 30_000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={at} title={formatDateTime(at)}>
      {formatRelative(at, Date.now())}
    </time>
  );
}

export const updatedColumn: Column<{ updated_at?: string }> = {
  title: "Updated",
  kind: "number",
  minor: true,
  cell: ({ updated_at = "" }) => (
    <span className="muted">
      <Time at={updated_at} />
    </span>
  ),
};
