// The conformance suite runs this for each client scenario. It does what a builder would, through Toolcrib's API:
// Toolcrib is the only one to speak MCP, or to talk to a token endpoint.
import { randomUUID } from "node:crypto";
import type { components } from "../../dashboard/src/api/schema";

type Schemas = components["schemas"];

interface Context {
  client_id?: string;
  client_secret?: string;
  toolCalls?: { name: string; arguments: object }[];
}

const { TOOLCRIB_URL = "", TOOLCRIB_PUBLIC_URL, TOOLCRIB_API_KEY } = process.env;
const { MCP_CONFORMANCE_SCENARIO = "", MCP_CONFORMANCE_CONTEXT } = process.env;
const { client_id, client_secret, toolCalls }: Context = JSON.parse(MCP_CONFORMANCE_CONTEXT ?? "{}");
const server = `s${randomUUID().slice(0, 8)}`;

async function send(method: string, path: string, body?: object): Promise<Response> {
  const response = await fetch(`${TOOLCRIB_URL}/api/v1/${path}`, {
    method,
    headers: { Authorization: `Bearer ${TOOLCRIB_API_KEY}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response;
}

const post = async <T>(path: string, body: object): Promise<T> => (await send("POST", path, body)).json();

/** Follows a link as a browser would. The suite's authorization servers approve at once. */
async function visit(link: string): Promise<void> {
  // As the proxy in front of a deployment would.
  const address = link.replace(new RegExp(`^${TOOLCRIB_PUBLIC_URL}`), TOOLCRIB_URL);
  if (!["localhost", "127.0.0.1"].includes(new URL(address).hostname)) throw new Error(`${address} is not local`);
  const response = await fetch(address, { redirect: "manual" });
  const next = response.headers.get("Location");
  if (next) return visit(new URL(next, address).href);
  if (!response.ok) throw new Error(`signing in ended with ${response.status}`);
}

let signIns = 0;

/** Sets up OAuth and signs in if an error asks for that, twice at most. */
async function signedInAfter(error?: Schemas["Error"] | null): Promise<boolean> {
  if (!error || !/HTTP 401|lacks a scope|CONNECTION_REQUIRED/.test(error.code + error.message) || ++signIns > 2)
    return false;
  const scopes = /asks for the scopes: (.*)/.exec(error.message)?.[1]?.split(" ");
  const setup = { client_id, client_secret, scopes };
  const { connection } = await post<Schemas["Connected"]>(`mcp_servers/${server}/oauth`, setup);
  await visit((await post<Schemas["Connect"]>(`connections/${connection}/link`, {})).url);
  return true;
}

async function persist<T extends { error?: Schemas["Error"] | null }>(path: string, body: object): Promise<T> {
  const reply = await post<T>(path, body);
  return (await signedInAfter(reply.error)) ? persist(path, body) : reply;
}

await post("mcp_servers", { name: server, url: process.argv.at(-1) });
const { tools } = await persist<Schemas["Discovered"]>(`mcp_servers/${server}/discover`, {});

const picked = new Map<string, string>();
for (const { name, offer, suggested_name } of tools) {
  await post("tools", { name: suggested_name, mcp: { server, tool: name, pinned: offer } }).then(
    () => picked.set(name, suggested_name),
    console.error,
  );
}
await post("agents", { name: server, tools: [...picked.values()] });

const samples: Record<string, unknown> = {
  string: "text",
  number: 2,
  integer: 3,
  boolean: true,
  array: [],
  object: {},
};

/** A value for each member that a schema requires. */
function sample(of: unknown): object {
  const schema = of as { properties?: Record<string, { type: string }>; required?: string[] };
  return Object.fromEntries(
    schema.required?.map((name) => [name, samples[schema.properties?.[name]?.type ?? ""] ?? null]) ?? [],
  );
}

const argumentsFor = ({ offer }: Schemas["OfferedTool"]) =>
  MCP_CONFORMANCE_SCENARIO.endsWith("preservation")
    ? { schema: tools[0]?.offer.input_schema }
    : sample(offer.input_schema);

for (const wanted of toolCalls ?? tools.map((tool) => ({ name: tool.name, arguments: argumentsFor(tool) }))) {
  const tool = picked.get(wanted.name);
  if (!tool) continue;
  let call = await persist<Schemas["Call"]>(`agents/${server}/calls`, { tool, arguments: wanted.arguments });
  while (call.question?.status === "open") {
    const answer = { action: "accept", content: sample(call.question.schema) };
    call = await post<Schemas["Call"]>(`questions/${call.question.id}/answer`, answer);
  }
  console.log(call.content);
}

// The suite's server stops only once its sessions have ended, as they would with a client that exits.
for (const path of [
  `agents/${server}`,
  ...[...picked.values()].map((tool) => `tools/${tool}`),
  `mcp_servers/${server}`,
])
  await send("DELETE", path);
