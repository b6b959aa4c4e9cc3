// Uses a server twice with the official client, directly and through Toolcrib, and fails on any difference
// but those that `comparable` takes out. Each of its tools and prompts must be used.
import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ElicitRequestSchema,
  LoggingMessageNotificationSchema,
  ProgressNotificationSchema,
  ResourceUpdatedNotificationSchema,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { scripts } from "./compareScripts.ts";

const [name = "", folder = "", command = "", ...args] = process.argv.slice(2);
const { TOOLCRIB_URL, TOOLCRIB_API_KEY } = process.env;
const script = scripts(folder)[name];
assert(script, `there is no script for ${name}`);

function comparable({ annotations, execution: _tasks, inputSchema, ...tool }: Tool) {
  // Toolcrib's hints follow its own safety levels, it runs a task itself, and it refuses undeclared arguments.
  const { additionalProperties: _closed, required, properties, ...schema } = inputSchema;
  return { ...tool, hintTitle: annotations?.title, schema, properties: properties ?? {}, required: required ?? [] };
}

const byName = <T extends { name: string }>(items: T[]) => items.toSorted((a, b) => a.name.localeCompare(b.name));

/** The reference server writes the time into its resources. */
function timeless(key: string, value: unknown) {
  const text = key === "blob" && typeof value === "string" ? atob(value) : value;
  return typeof text === "string" ? text.replace(/\d+:\d\d:\d\d/g, "TIME") : text;
}

async function use(transport: Transport): Promise<Record<string, unknown>> {
  assert(script);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  writeFileSync(join(folder, "long.txt"), 'A "quoted" line, é\n'.repeat(1200));
  writeFileSync(join(folder, "dot.png"), "\x89PNG");

  const client = new Client(
    { name: "compare", version: "1" },
    { capabilities: { elicitation: { form: {}, url: {} } } },
  );
  const heard: unknown[] = [];
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    if (params.message.startsWith("Do you approve")) return { action: "accept" };
    heard.push([params.message, params.mode === "url" ? params.url : params.requestedSchema]);
    if (params.mode === "url") return { action: "accept" };
    const fields = Object.entries(params.requestedSchema.properties);
    const defaults = fields.flatMap(([field, { default: value }]) => (value === undefined ? [] : [[field, value]]));
    return { action: "accept", content: { ...Object.fromEntries(defaults), ...script.answer } };
  });
  client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => {
    // The simulated log picks its levels by chance, and a subscription is made more than once.
    if (!/level.message|Subscribe Resource/.test(String(params.data))) heard.push(params);
  });
  client.setNotificationHandler(ProgressNotificationSchema, ({ params }) => void heard.push(params));
  const updated = new Promise((resolve) =>
    client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => resolve(params.uri)),
  );
  await client.connect(transport);

  const seen: Record<string, unknown> = { instructions: client.getInstructions(), heard };
  const has = client.getServerCapabilities() ?? {};
  const tools = (await client.listTools()).tools.filter((tool) => !/^tool(crib_|_history)/.test(tool.name));
  const prompts = has.prompts ? (await client.listPrompts()).prompts : [];
  const resources = has.resources ? (await client.listResources()).resources : [];
  seen.lists = [byName(tools).map(comparable), byName(prompts), resources];
  seen.templates = has.resources ? (await client.listResourceTemplates()).resourceTemplates : [];
  const names = (items: { name: string }[]) => new Set(items.map((item) => item.name));
  assert.deepEqual(names(tools), new Set(script.calls.map(([tool]) => tool)));
  assert.deepEqual(names(prompts), new Set(Object.keys(script.prompts ?? {})));

  if (script.watch) await client.subscribeResource({ uri: script.watch });
  for (const [i, [tool, given, varies]] of script.calls.entries()) {
    const params = { name: tool, arguments: given, _meta: { progressToken: i } };
    for await (const message of client.experimental.tasks.callToolStream(params)) {
      if (message.type === "error") throw message.error;
      if (message.type !== "result") continue;
      const { resultType: _newer, _meta, ...result } = message.result;
      assert.equal(Boolean(result.isError), varies === "fails", `${tool}: ${JSON.stringify(result)}`);
      if (varies !== "varies") seen[`${i} ${tool}`] = result;
    }
  }
  if (script.watch) seen.updated = await updated;
  for (const uri of [...resources.map(({ uri }) => uri), ...(script.reads ?? [])])
    seen[uri] = (await client.readResource({ uri })).contents;
  for (const [prompt, given] of Object.entries(script.prompts ?? {})) {
    const { description, messages } = await client.getPrompt({ name: prompt, arguments: given });
    seen[`prompt ${prompt}`] = { description, messages };
  }
  for (const [i, asked] of (script.completions ?? []).entries())
    seen[`completion ${i}`] = (await client.complete(asked)).completion;
  await client.close();
  return JSON.parse(JSON.stringify(seen, timeless));
}

const env = { MEMORY_FILE_PATH: join(folder, "memory.jsonl"), FASTMCP_CHECK_FOR_UPDATES: "off" };
const direct = await use(new StdioClientTransport({ command, args, env, stderr: "ignore" }));
const requestInit = { headers: { Authorization: `Bearer ${TOOLCRIB_API_KEY}` } };
const through = await use(new StreamableHTTPClientTransport(new URL(`${TOOLCRIB_URL}/mcp/${name}`), { requestInit }));
assert.deepEqual(through, direct);
console.log(`${Object.keys(direct).length} answers are the same`);
