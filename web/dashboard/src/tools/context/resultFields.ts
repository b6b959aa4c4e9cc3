import { queryOptions } from "@tanstack/react-query";
import { api, body } from "../../api/client";
import { wholeResult } from "../../api/queries";
import { isObject, tryParseJson } from "../../lib/json";

export interface ResultField {
  /** As `output.fields` writes it: keys joined by dots, with no index for a list. */
  path: string;
  key: string;
  sample: string;
  children: Map<string, ResultField>;
}

const mostFields = 500;

/** The fields of a tool's latest results. Several are merged, as each holds only those that were picked at the time. */
export const resultFieldsQuery = (tool: string, channel?: "test") =>
  queryOptions({
    queryKey: ["result fields", tool, channel],
    async queryFn() {
      if (!tool) return [];
      const query = { tool, channel, status: "succeeded", limit: 10 } as const;
      const { items } = await body(api.GET("/api/v1/calls", { params: { query } }));
      const results = await Promise.all(items.map((call) => (call.handle ? wholeResult(call.id) : call.content)));
      return fieldsOf(results.toReversed().map(tryParseJson));
    },
  });

export const pathsOf = (fields: ResultField[]): string[] =>
  fields.flatMap(({ path, children }) => [path, ...pathsOf([...children.values()])]);

/** Merges the fields of some results into one tree. */
export function fieldsOf(results: unknown[]): ResultField[] {
  const root: ResultField = { path: "", key: "", sample: "", children: new Map() };
  let count = 0;
  function visit(field: ResultField, value: unknown) {
    if (Array.isArray(value)) {
      for (const item of value) visit(field, item);
    } else if (!isObject(value)) {
      field.sample ||= JSON.stringify(value)?.slice(0, 80) ?? "";
    } else {
      for (const [key, member] of Object.entries(value)) {
        if (!field.children.has(key) && count++ < mostFields) {
          const path = `${field.path}${field.path && "."}${key.replaceAll(".", "\\.")}`;
          field.children.set(key, { path, key, sample: "", children: new Map() });
        }
        const child = field.children.get(key);
        if (child) visit(child, member);
      }
    }
  }
  visit(root, results);
  return [...root.children.values()];
}

/** The paths that lead to none of the fields. A tree that was cut short proves nothing. */
export function unknownPaths(paths: string[], tree: ResultField[]): string[] {
  const known = pathsOf(tree);
  return known.length < mostFields ? paths.filter((path) => !known.includes(path.trim())) : [];
}

export const isUnder = (path: string, ancestor: string) => path.startsWith(`${ancestor}.`);

export const covers = (picked: string[], path: string) =>
  picked.some((other) => other === path || isUnder(path, other));

/** Ticks or unticks a field. Unticking a part of a ticked field leaves the other parts ticked. */
export function withField(picked: string[], tree: ResultField[], path: string, on: boolean): string[] {
  const others = picked.filter((other) => other !== path && !isUnder(other, path));
  if (on) return [...others, path];
  const siblings = (fields: ResultField[]): string[] =>
    fields.flatMap((field) => {
      if (isUnder(path, field.path)) return siblings([...field.children.values()]);
      return field.path !== path && covers(others, field.path) ? [field.path] : [];
    });
  return [...new Set([...others.filter((other) => !isUnder(path, other)), ...siblings(tree)])];
}
