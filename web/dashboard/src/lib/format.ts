const whole = new Intl.NumberFormat("en");
const decimal = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });
const brief = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });

export const formatCount = (count: number) => whole.format(count);

export const formatAmount = (amount: number) => (JSON.isRawJSON(amount) ? amount.rawJSON : decimal.format(amount));

export const plural = (count: number, noun: string, many = `${noun}s`) =>
  `${formatCount(count)} ${count === 1 ? noun : many}`;

export function formatMilliseconds(ms: number): string {
  if (ms < 1000) return `${brief.format(ms)} ms`;
  if (ms < 60_000) return `${brief.format(ms / 1000)} s`;
  return ms < 3_600_000 ? `${brief.format(ms / 60_000)} min` : `${brief.format(ms / 3_600_000)} h`;
}

export const formatDateTime = (time: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function formatRelative(time: string, now: number): string {
  const minutes = (Date.parse(time) - now) / 60_000;
  if (Math.abs(minutes) < 1) return minutes > 0.25 ? "in under a minute" : "just now";
  if (Math.abs(minutes) < 59.5) return relative.format(Math.round(minutes), "minute");
  if (Math.abs(minutes) < 36 * 60) return relative.format(Math.round(minutes / 60), "hour");
  return relative.format(Math.round(minutes / 1440), "day");
}

/** Turns a name such as write_safe, or a server's message, into the start of a sentence. */
export const capitalise = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const humanise = (name: string) => capitalise(name.replaceAll("_", " "));

const millisecondsIn: Record<string, number> = {
  ns: 1e-6,
  µs: 1e-3,
  us: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};

/** Reads a Go duration such as 1m30s. */
export function durationInMilliseconds(duration: string): number {
  let total = 0;
  for (const [, count, unit = ""] of duration.matchAll(/([\d.]+)(ns|µs|us|ms|s|m|h)/g))
    total += Number(count) * (millisecondsIn[unit] ?? 0);
  return Number(total.toFixed(6));
}

/** Reports whether each word of a search is in one of the texts. */
export function matches(search: string, ...texts: (string | undefined)[]): boolean {
  if (!search) return true;
  const all = texts.join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}

/** The name, or else the first of name_2, name_3 and so on that is not taken. */
export function freeName(name: string, taken: string[]): string {
  let free = name;
  for (let count = 2; taken.includes(free); count++) free = `${name}_${count}`;
  return free;
}

const abbreviations = /\b(mcp|http|url|jwks|id|api)\b/g;

/** The forms' own words for the fields whose names do not give them. An empty one is a group that no form shows. */
const labels: Record<string, string> = {
  controls: "",
  definition: "",
  entry: "",
  http: "",
  mcp: "",
  retriever: "",
  appearance: "",
  capabilities: "",
  output: "",
  auth: "authentication",
  query: "query parameters",
  safety: "safety level",
  max: "at most",
  window: "within",
  sum: "total of",
  ttl: "time to live",
  count: "retries",
  cost: "cost of one call",
  approval_timeout: "approval expires after",
  max_delay: "maximum delay",
  max_steps: "steps in a turn",
  max_tokens: "reply tokens",
  max_tools: "most tools to bind",
  max_results: "most results",
  max_characters: "longest result",
  error_when: "treat as an error when",
  require: "the result must satisfy",
  redact: "mask",
  redact_patterns: "your own patterns",
  block: "block results that match",
  check: "checking service",
  allow_domains: "allowed domains",
  deny_domains: "denied domains",
  authorize_url: "authorization URL",
  after_untrusted: "after untrusted text",
  expect: "expected decision",
  "output.fields": "fields to send",
  "steps.when": "only when",
  "steps.require": "must hold",
  "steps.parallel": "at once",
  "facts.when": "only when",
  "facts.tool": "comes from",
  "limits.then": "beyond that",
  "mcp.tool": "its tool",
  "event.wait": "longest wait",
  "selection.provider": "embeddings from",
};

/** Turns the server's path of a field into words: steps[2].max_steps is "step 3, steps in a turn". */
export function fieldInWords(path: string): string {
  const parts = path.match(/\[[^\]]+\]|[^.[\]]+/g) ?? [];
  const words = parts.map((part, index) => {
    if (part.startsWith("["))
      return /^\[\d+\]$/.test(part) ? `item ${Number(part.slice(1, -1)) + 1}` : part.slice(1, -1);
    const parent = parts.slice(0, index).findLast((earlier) => !earlier.startsWith("[")) ?? "";
    // These hold names that the builder chose.
    if (/^(inputs|arguments|properties|claims)$/.test(parent)) return part;
    const label = [`${parent}.${part}`, part].find((key) => Object.hasOwn(labels, key));
    if (label && (labels[label] || index < parts.length - 1)) return labels[label];
    return part.replaceAll("_", " ").replace(abbreviations, (word) => word.toUpperCase());
  });
  return words
    .filter(Boolean)
    .join(", ")
    .replace(/\b(step|rule|fact|read|limit|budget|header|cookie|parameter|host|tool)s, item\b/g, "$1");
}

export const describeFault = ({ field, message }: { field: string; message: string }) =>
  capitalise(field ? `${fieldInWords(field)}: ${message}` : message);
