import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface StandIn {
  url: string;
  received: Received[];
  stop(): void;
}

export async function listen(answer: (request: Received, response: ServerResponse) => void): Promise<StandIn> {
  const received: Received[] = [];
  const server = createServer(async (incoming, response) => {
    const request = {
      method: incoming.method ?? "",
      url: incoming.url ?? "",
      headers: incoming.headers,
      body: await text(incoming),
    };
    received.push(request);
    response.setHeader("Content-Type", "application/json");
    answer(request, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    received,
    stop: () => server.close().closeAllConnections(),
  };
}

/** An identity token, as a site's server signs it. */
export function signToken(secret: string, sub: string, seconds = 600) {
  const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const signed = `${encode({ alg: "HS256" })}.${encode({ sub, exp: Math.floor(Date.now() / 1000) + seconds })}`;
  return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
}

export const hostile = '<img src=x onerror="document.title=1"><script>document.title=1</script>';

/** A number that a double would round. */
export const bigId = "9007199254740993";

/** The API that the tools call. */
export const startShop = () =>
  listen(({ url }, response) => {
    if (url.includes("missing")) response.writeHead(404).end('{"error":"no such order"}');
    else if (url.includes("hostile")) response.end(JSON.stringify({ note: hostile }));
    else if (url.includes("refunds")) response.end('{"refund":"re_1","status":"accepted"}');
    else
      response.end(
        `{"id":${bigId},"status":"shipped","customer":{"email":"ada@example.com","tier":"gold"},"lines":[{"sku":"MUG","bin":9}]}`,
      );
  });

interface Message {
  role: string;
  content?: string;
}

/** Calls a tool when the user asks for a refund, a report or about an order, and then reports its result. */
function nextMove({ role, content = "" }: Message): { words: string } | { name: string; arguments: string } {
  const [, amount, refunded] = /refund (\d+) of order (\w+)/i.exec(content) ?? [];
  const [, order] = /\border (\w+)/i.exec(content) ?? [];
  if (role === "tool")
    return { words: content.includes("accepted") ? "Your refund is on its way." : `The shop says: ${content}` };
  if (content === "Write a report")
    return { name: "toolcrib_create_document", arguments: '{"name":"report","format":"csv","content":"sku\\nMUG"}' };
  if (amount) return { name: "refund_order", arguments: `{"order_id":"${refunded}","amount":${amount}}` };
  return order ? { name: "get_order", arguments: `{"order_id":"${order}"}` } : { words: `You said: ${content}` };
}

/** A model behind OpenAI's Chat Completions, with embeddings from any model but "broken". */
export const startModel = () =>
  listen(({ url, body }, response) => {
    const request: { model: string; input: string[]; messages: Message[] } = JSON.parse(body);
    if (request.model === "broken") {
      response.writeHead(400).end('{"error":{"message":"no such model"}}');
      return;
    }
    if (url.endsWith("/embeddings")) {
      response.end(
        JSON.stringify({ data: request.input.map((input, index) => ({ index, embedding: [1, input.length] })) }),
      );
      return;
    }
    const move = nextMove(request.messages.findLast(({ role }) => role !== "system") ?? { role: "user" });
    const deltas =
      "words" in move
        ? move.words.split(/(?= )/).map((content) => ({ content }))
        : [{ tool_calls: [{ index: 0, id: `call_${request.messages.length}`, type: "function", function: move }] }];
    const chunks = [
      ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
      {
        choices: [{ index: 0, delta: {}, finish_reason: "words" in move ? "stop" : "tool_calls" }],
        usage: { prompt_tokens: 312, completion_tokens: 24 },
      },
    ];
    response.setHeader("Content-Type", "text/event-stream");
    response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`);
  });
