const piece = /(\s+)|\\\r?\n|'([^']*)'|\$'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([|;])|([^'"])/gsy;

const controls: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

const unescapeAnsi = (text: string) =>
  text.replace(/\\(u[\da-f]{4}|x[\da-f]{2}|.)/gis, (_, code: string) =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (controls[code] ?? code),
  );

/** Splits the first command of a line as a POSIX shell would, but expands nothing. */
export function shellWords(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let read = 0;
  for (const [whole, space, single, ansi, double, escaped, end, plain] of `${line} `.matchAll(piece)) {
    read += whole.length;
    const text =
      single ?? escaped ?? plain ?? (ansi && unescapeAnsi(ansi)) ?? double?.replace(/\\(?:\n|(["\\$`]))/g, "$1");
    if (text !== undefined) word = (word ?? "") + text;
    if (!space && !end) continue;
    if (word !== undefined) words.push(word);
    if (end) return words;
    word = undefined;
  }
  if (read <= line.length) throw new Error("has a quote that is never closed");
  return words;
}
