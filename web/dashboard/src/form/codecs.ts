import { durationInMilliseconds } from "../lib/format";
import { asWritten, isObject, parseJson, prettyJson, tryParseJson } from "../lib/json";

/** Converts between a value and the text that is typed for it. `parse` throws what is wrong with the text. */
export interface Codec<T> {
  format(value: T): string;
  parse(text: string): T;
  /** The text is JSON, and gets the code editor. */
  isJson?: boolean;
}

function parseNumber(text: string): number {
  const digits = text
    .trim()
    .replace(/^(-?)\./, "$10.")
    .replace(/\.$/, "");
  const value = tryParseJson(digits);
  if (typeof value !== "number" && !JSON.isRawJSON(value)) throw new Error("must be a number");
  return value as number;
}

export const number: Codec<number> = { format: prettyJson, parse: parseNumber };

export const milliseconds: Codec<string> = {
  format: (duration) => String(durationInMilliseconds(duration)),
  parse(text) {
    if (!/^\d+(\.\d*)?$/.test(text.trim())) throw new Error("must be a number of milliseconds");
    return `${text.trim()}ms`;
  },
};

export const json: Codec<unknown> = {
  isJson: true,
  format: prettyJson,
  parse(text) {
    try {
      return asWritten(parseJson(text));
    } catch (error) {
      throw new Error(`is not valid JSON: ${(error as Error).message}`);
    }
  },
};

export const jsonObject: Codec<unknown> = {
  isJson: true,
  format: prettyJson,
  parse(text) {
    const value = json.parse(text);
    if (!isObject(value)) throw new Error("must be a JSON object");
    return value;
  },
};

export const plainText: Codec<unknown> = {
  format: (value) => (typeof value === "string" ? value : prettyJson(value)),
  parse: (text) => text,
};

export const lines: Codec<string[]> = {
  format: (items) => items.join("\n"),
  parse: (text) => text.split("\n").filter((line) => line.trim()),
};

export const settings: Codec<Record<string, string>> = {
  format: (values) => lines.format(Object.entries(values).map((pair) => pair.join("="))),
  parse: (text) =>
    Object.fromEntries(
      lines.parse(text).map((line) => {
        const [name = "", ...value] = line.split("=");
        if (value.length === 0) throw new Error("must have name=value on each line");
        return [name.trim(), value.join("=").trim()];
      }),
    ),
};

export const words: Codec<string[]> = {
  format: (items) => items.join(" "),
  parse: (text) => text.trim().split(/\s+/),
};
