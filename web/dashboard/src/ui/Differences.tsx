import type { Schemas } from "../api/types";
import { fieldInWords } from "../lib/format";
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
          <span className="muted" title={field}>
            {fieldInWords(field)}
          </span>
          {before !== undefined && (
            <del>
              <Side value={before} other={after} />
            </del>
          )}
          {after !== undefined && (
            <ins>
              <Side value={after} other={before} />
            </ins>
          )}
        </div>
      ))}
      {differences.length > shown.length && <p className="muted">and {differences.length - mostShown} more</p>}
    </div>
  );
}

/** A value as JSON, which shows what is invisible, but with its line breaks; in words and what lies between them. */
const piecesOf = (value: unknown) =>
  JSON.stringify(value)
    .replace(/\\./g, (escaped) => (escaped === "\\n" ? "\n" : escaped))
    .match(/[\p{L}\p{N}_]+|./gsu) ?? [];

/** One side of a difference, marked from the first word that differs to the last. */
function Side({ value, other }: { value: unknown; other: unknown }) {
  const own = piecesOf(value);
  if (other === undefined) return own.join("");
  const theirs = piecesOf(other);
  const most = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === theirs[start]) start++;
  while (start + end < most && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  return (
    <>
      {own.slice(0, start).join("")}
      <mark>{own.slice(start, own.length - end).join("")}</mark>
      {own.slice(own.length - end).join("")}
    </>
  );
}
