import type { Schemas } from "../api/types";
import { asObject, isObject, same } from "../lib/json";

type Difference = Schemas["Difference"];

const setByServer = ["version", "updated_at"];

export function differencesBetween(before: unknown, after: unknown, field = ""): Difference[] {
  if (same(before, after) || setByServer.includes(field)) return [];
  if (!isObject(before) && !isObject(after)) return [{ field, before, after }];
  const [old, now] = [asObject(before), asObject(after)];
  return Object.keys({ ...old, ...now }).flatMap((key) =>
    differencesBetween(old[key], now[key], field ? `${field}.${key}` : key),
  );
}

const mostShown = 200;

/** `whole` leaves none out, for differences that someone is to accept. */
export function Differences({ differences, whole }: { differences: Difference[]; whole?: boolean }) {
  const shown = whole ? differences : differences.slice(0, mostShown);
  return (
    <div className="differences">
      {shown.map(({ field, before, after }) => (
        <div key={field}>
          <span className="muted">{field}</span>
          {before !== undefined && <del>{JSON.stringify(before)}</del>}
          {after !== undefined && <ins>{JSON.stringify(after)}</ins>}
        </div>
      ))}
      {differences.length > shown.length && <p className="muted">and {differences.length - mostShown} more</p>}
    </div>
  );
}
