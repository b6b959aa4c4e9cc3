import type { Schemas } from "../api/types";
import { Pill } from "../ui/Pill";
import type { Column } from "../ui/Table";
import { Time } from "../ui/Time";

/** By their number of days. */
export const lifetimes = { "7": "In 7 days", "30": "In 30 days", "90": "In 90 days", "365": "In a year" };

export const inDays = (days?: string) => days && new Date(Date.now() + Number(days) * 86_400_000).toISOString();

const never = <span className="muted">Never</span>;

export const lifeColumns: Column<Schemas["Key"]>[] = [
  {
    title: "Last used",
    kind: "number",
    minor: true,
    cell: ({ last_used_at }) => (last_used_at ? <Time at={last_used_at} /> : never),
  },
  {
    title: "Expires",
    kind: "number",
    minor: true,
    cell({ expires_at }) {
      if (!expires_at) return never;
      return Date.parse(expires_at) < Date.now() ? <Pill tone="red">Expired</Pill> : <Time at={expires_at} />;
    },
  },
];
