declare global {
  interface JSON {
    rawJSON(text: string): ExactNumber;
    isRawJSON(value: unknown): value is ExactNumber;
  }
}

/** A number that a double would change, kept as its digits. JSON.stringify writes it back as it came. */
export interface ExactNumber {
  readonly rawJSON: string;
}

export type JsonObject = Record<string, unknown>;

const exactly = (_key: string, value: unknown, context?: { source?: string }) =>
  typeof value === "number" && context?.source && context.source !== String(value)
    ? JSON.rawJSON(context.source)
    : value;

/** Parses JSON without rounding any number or moving any key. */
export function parseJson(text: string): unknown {
  const parsed: unknown = JSON.parse(text, exactly);
  if (!/"\d+"\s*:/.test(text)) return parsed;
  // An object lists the keys that are whole numbers first, so each key is read with a prefix that hides that.
  const prefixed = text.replace(/"([^"\\]*(?:\\.[^"\\]*)*"(\s*:)?)/g, (all, rest, colon) =>
    colon ? `"_${rest}` : all,
  );
  return JSON.parse(prefixed, (key, value: unknown, context?: { source?: string }) => {
    if (!isObject(value)) return exactly(key, value, context);
    const members = Object.entries(value).map(([name, member]) => [name.slice(1), member] as const);
    return new Proxy(Object.fromEntries(members), { ownKeys: () => members.map(([name]) => name) });
  });
}

const written = new WeakSet<object>();

/** Marks a value that someone typed as JSON, for whom the order of its keys is part of it. */
export function asWritten(value: unknown): unknown {
  if (typeof value === "object" && value) written.add(value);
  return value;
}

/** Parses text that may not be JSON at all, such as a tool's result. */
export function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

export const prettyJson = (value: unknown): string => JSON.stringify(value, null, 2) ?? "";

/** Indents text if it is JSON, and otherwise leaves it alone. */
export function prettyText(text: string): string {
  const value = tryParseJson(text);
  return value === undefined ? text : prettyJson(value);
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});

/** Compares two values, whatever the order of their keys unless one is as it was written. */
export function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (written.has(a as object) || written.has(b as object)) return JSON.stringify(a) === JSON.stringify(b);
  if (isObject(a) && isObject(b)) return Object.keys({ ...a, ...b }).every((key) => same(a[key], b[key]));
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => same(item, b[i]));
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Redoes on `theirs` what turned `base` into `mine`. Where both changed one field, mine wins. */
export function rebase<T>(base: T, mine: T, theirs: T): T {
  if (same(base, mine)) return theirs;
  if (!isObject(mine) || !isObject(theirs) || same(base, theirs)) return mine;
  const before = asObject(base);
  const merged = Object.keys({ ...theirs, ...mine }).map((key) => [key, rebase(before[key], mine[key], theirs[key])]);
  return Object.fromEntries(merged.filter(([, value]) => value !== undefined));
}

/** Finds the value at a path as the server writes them, such as http.query[0].name. */
export function valueAt(root: unknown, path: string): unknown {
  const keys = path.match(/[^.[\]]+/g) ?? [];
  return keys.reduce((value: unknown, key) => (Array.isArray(value) ? value[Number(key)] : asObject(value)[key]), root);
}
