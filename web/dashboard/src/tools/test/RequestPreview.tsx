import type { Schemas } from "../../api/types";
import { prettyText } from "../../lib/json";
import { Code } from "../../ui/Code";

export function RequestPreview({ request: { method, url, headers = [], body } }: { request: Schemas["Preview"] }) {
  const head = [`${method} ${url}`, ...headers.map(({ name, value }) => `${name}: ${value}`)].join("\n");
  return <Code label="Request" text={body ? `${head}\n\n${prettyText(body)}` : head} />;
}
