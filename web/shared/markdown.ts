import { h } from "./element";

const maxDepth = 6;

// Each repeat is bounded, so that no reply can make the page hang.
const inlineMark =
  /\\([\\`*_[\]()#>|!-])|`([^`\n]{1,2000})`|\*\*(.{1,1000}?)\*\*(?!\*)|(?<![\w*])[*_]([^\s*_][^*_\n]{0,1000})[*_](?![\w*])|(!?)\[([^\]\n]{0,300})\]\(((?:[^\s()]|\([^\s()]{0,200}\)){1,2000})\)|(https?:\/\/(?:[^\s<>()]|\([^\s<>()]{0,200}\)){1,2000}(?<![.,;:!?]))/g;

function link(address: string, ...text: (Node | string)[]): Node {
  return /^(https?:\/\/|mailto:)/i.test(address)
    ? h("a", { href: address, target: "_blank", rel: "noopener noreferrer nofollow" }, ...text)
    : h("span", {}, ...text);
}

/** An image is only its description: loading it would send its address, and whatever a model put there, to a stranger. */
function inline(text: string, depth: number): (Node | string)[] {
  const parts: (Node | string)[] = [];
  let end = 0;
  for (const match of depth < maxDepth ? text.matchAll(inlineMark) : []) {
    const [whole, escaped, code, strong, emphasis, image, label = "", address, bare = ""] = match;
    parts.push(text.slice(end, match.index));
    end = match.index + whole.length;
    if (escaped) parts.push(escaped);
    else if (code) parts.push(h("code", {}, code));
    else if (strong) parts.push(h("strong", {}, ...inline(strong, depth + 1)));
    else if (emphasis) parts.push(h("em", {}, ...inline(emphasis, depth + 1)));
    else if (address) parts.push(image ? label : link(address, label || address));
    else parts.push(link(bare, bare));
  }
  return [...parts, text.slice(end)];
}

const fence = /^ {0,3}```/;
const heading = /^#{1,6} +/;
const quote = /^> ?/;
const item = /^(?:[-*+]|(\d{1,9})[.)]) +/;
const tableRule = /^(?=.*\|)(?=.*---)[ |:-]+$/;

function table(rows: string[], depth: number): Node {
  const cells = (tag: "th" | "td", row: string) =>
    h(
      "tr",
      {},
      ...row
        .trim()
        .replace(/^\||(?<!\\)\|$/g, "")
        .split(/(?<!\\)\|/)
        .map((cell) => h(tag, {}, ...inline(cell.trim().replaceAll("\\|", "|"), depth))),
    );
  const [head = "", , ...body] = rows;
  return h(
    "div",
    { class: "scroll", tabindex: "0" },
    h("table", {}, cells("th", head), ...body.map((row) => cells("td", row))),
  );
}

function list(lines: string[], depth: number): Node {
  const items: string[][] = [];
  for (const line of lines) {
    if (item.test(line)) items.push([line.replace(item, "")]);
    else items.at(-1)?.push(line.replace(/^ {1,3}/, ""));
  }
  const start = item.exec(lines[0] ?? "")?.[1];
  return h(start ? "ol" : "ul", start ? { start } : {}, ...items.map((own) => h("li", {}, ...blocks(own, depth + 1))));
}

function blocks(lines: string[], depth: number): Node[] {
  if (depth >= maxDepth) return [h("p", {}, lines.join("\n"))];
  const nodes: Node[] = [];
  let at = 0;
  const take = (belongs: (line: string) => boolean) => {
    const from = at++;
    while (at < lines.length && belongs(lines[at] ?? "")) at++;
    return lines.slice(from, at);
  };
  const startsTable = () => (lines[at] ?? "").includes("|") && tableRule.test(lines[at + 1] ?? "");
  const startsBlock = (line: string) => [fence, heading, quote, item].some((mark) => mark.test(line)) || startsTable();
  while (at < lines.length) {
    const line = lines[at] ?? "";
    if (!line.trim()) {
      at++;
    } else if (fence.test(line)) {
      const code = take((next) => !fence.test(next)).slice(1);
      nodes.push(h("pre", { tabindex: "0" }, code.join("\n")));
      at++;
    } else if (heading.test(line)) {
      nodes.push(h("p", {}, h("strong", {}, ...inline(line.replace(heading, ""), depth))));
      at++;
    } else if (quote.test(line)) {
      const quoted = take((next) => quote.test(next)).map((own) => own.replace(quote, ""));
      nodes.push(h("blockquote", {}, ...blocks(quoted, depth + 1)));
    } else if (item.test(line)) {
      const listed = take((next) => item.test(next) || /^ +\S/.test(next));
      nodes.push(list(listed, depth));
    } else if (startsTable()) {
      const rows = take((next) => next.includes("|"));
      nodes.push(table(rows, depth));
    } else {
      const paragraph = take((next) => next.trim() !== "" && !startsBlock(next));
      nodes.push(h("p", {}, ...inline(paragraph.join("\n"), depth)));
    }
  }
  return nodes;
}

/** Renders the Markdown that models write. HTML in it stays text. */
export const markdown = (text: string) => blocks(text.split(/\r?\n/), 0);
