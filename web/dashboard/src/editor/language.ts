import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";

const tokens: [RegExp, string][] = [
  [/^\/\/.*/, "comment"],
  [/^"(?:[^"\\]|\\.)*"(?=\s*:)/, "propertyName"],
  [/^(?:"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)/, "string"],
  [/^\d+(?:\.\d+)?(?:e[+-]?\d+)?/i, "number"],
  [/^(?:true|false|null|in)\b/, "keyword"],
  [/^\.?\w+(?=\()/, "macroName"],
  [/^\.\??\w+/, "propertyName"],
  [/^\w+/, "variableName"],
];

/** CEL, of which JSON is a part. */
export const language = [
  StreamLanguage.define({
    token(stream) {
      const found = tokens.find(([pattern]) => stream.match(pattern));
      if (!found) stream.next();
      return found?.[1] ?? null;
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.comment, color: "var(--muted)" },
      { tag: tags.string, color: "var(--green)" },
      { tag: [tags.number, tags.keyword], color: "var(--amber)" },
      { tag: tags.variableName, color: "var(--accent)" },
      { tag: tags.macroName, fontWeight: "600" },
    ]),
  ),
];

/** Offers the next part of those dotted names that begin with what has been typed. */
export function complete(context: CompletionContext, names: string[]): CompletionResult | null {
  const typed = context.matchBefore(/[A-Za-z_][\w.]*/)?.text ?? "";
  const before = context.state.sliceDoc(0, context.pos - typed.length);
  const inText = /["']/.test(before.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, ""));
  if (inText || before.endsWith(".") || (!typed && !context.explicit)) return null;
  const parent = typed.slice(0, typed.lastIndexOf(".") + 1);
  const parts = new Set(
    names.filter((name) => name.startsWith(parent)).map((name) => name.slice(parent.length).split(".")[0] ?? ""),
  );
  // A name that is whole needs no list over it.
  if (parts.has(typed.slice(parent.length)) && !context.explicit) return null;
  const options = [...parts].filter((part) => /^[A-Za-z_]\w*$/.test(part)).map((label): Completion => ({ label }));
  return { from: context.pos - typed.length + parent.length, options };
}

/** The part of a text that a message is about: at the line and column that it gives, or the name that it quotes. */
export function placeOf(message: string, text: string): { from: number; to: number } {
  const [, line = "1", column] = /(?:line (\d+),? )?column (\d+)/i.exec(message) ?? [];
  const name = /"(\w+)"/.exec(message)?.[1];
  let from = name ? text.search(new RegExp(`\\b${name}\\b`)) : -1;
  if (column) {
    const earlier = text.split("\n").slice(0, Number(line) - 1);
    const start = earlier.reduce((length, each) => length + each.length + 1, 0);
    from = Math.min(start + Number(column), text.trimEnd().length) - 1;
  }
  if (from < 0) return { from: 0, to: text.length };
  return { from, to: from + (/^\w+/.exec(text.slice(from))?.[0].length ?? 1) };
}
