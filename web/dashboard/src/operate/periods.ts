const steps = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

const spans = {
  "1h": { by: "minute", count: 60 },
  "24h": { by: "hour", count: 24 },
  "7d": { by: "day", count: 7 },
  "30d": { by: "day", count: 30 },
} as const;

export type Period = keyof typeof spans;

export const periods: Record<Period, string> = {
  "24h": "Last 24 hours",
  "1h": "Last hour",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
};

export const dayLabels = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

/** The steps of a period that ends now, aligned as the server groups calls. */
export function stepsOf(period: Period) {
  const { by, count } = spans[period];
  const step = steps[by];
  const first = (Math.floor(Date.now() / step) - count + 1) * step;
  return {
    by,
    since: new Date(first).toISOString(),
    starts: Array.from({ length: count }, (_, index) => first + index * step),
  };
}
