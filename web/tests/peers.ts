// The real programs that members meet: an OpenID provider, a mail server and the official MCP clients. Slack is a stand-in.
import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import Provider from "oidc-provider";
import { onPath } from "../scripts/programs.js";
import { expect } from "./fixtures";
import { listen } from "./standIns";

/** It is at localhost, and so another site than the server, as a company's provider is. */
export async function startProvider(callback: string, groups: Record<string, string[]>) {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const issuer = `http://localhost:${(listener.address() as AddressInfo).port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: "toolcrib", client_secret: "provider-secret", redirect_uris: [callback] }],
    claims: { email: ["email", "email_verified"], profile: ["name", "groups"] },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, groups: groups[sub] }),
    }),
    // Its own pages load a font from the internet.
    features: { devInteractions: { enabled: false } },
    renderError(context, error) {
      context.body = error;
    },
  });
  const serve = provider.callback();
  listener.on("request", async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", issuer);
    const accountId = searchParams.get("login");
    if (!pathname.startsWith("/interaction/")) return serve(request, response);
    if (!accountId)
      return response
        .setHeader("Content-Type", "text/html")
        .end('<form><input name="login" aria-label="Login"></form>');
    const grant = new provider.Grant({ accountId, clientId: "toolcrib" });
    grant.addOIDCScope("openid email profile");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  return { issuer, stop: () => listener.close().closeAllConnections() };
}

export const mailpit = onPath("mailpit");

export async function startMail() {
  const free = async () => {
    const { url, stop } = await listen(() => {});
    stop();
    return new URL(url).host;
  };
  const [smtp, api] = [await free(), await free()];
  const child = spawn(
    mailpit ?? "mailpit",
    ["--smtp", smtp, "--listen", api, "--disable-version-check", "--smtp-disable-rdns"],
    { env: {}, stdio: "ignore" },
  );
  const get = async (path: string) => (await fetch(`http://${api}/api/v1/${path}`)).json();
  await expect(() => get("info")).toPass();
  return {
    url: `smtp://${smtp}`,
    /** The text of the one message to someone. */
    async read(to: string): Promise<string> {
      const search = () => get(`search?query=to:${to}`);
      await expect.poll(async () => (await search()).messages.length, { timeout: 30_000 }).toBe(1);
      return (await get(`message/${(await search()).messages[0].ID}`)).Text;
    },
    stop: () => child.kill(),
  };
}

/** A user's id is their name. */
export async function startSlack(server: string) {
  const slack = await listen(({ body }, response) => {
    const user = { team_id: "T1", profile: { email: `${new URLSearchParams(body).get("user")}@example.com` } };
    response.end(JSON.stringify({ ok: true, channel: "C1", ts: "1.2", team_id: "T1", user }));
  });
  const message = () =>
    new URLSearchParams(slack.received.findLast(({ url }) => /chat\.(postMessage|update)/.test(url))?.body).get(
      "blocks",
    ) ?? "";
  async function press(id: string, label: string) {
    const buttons: { text: { text: string } }[] = JSON.parse(message()).at(-1).elements;
    const actions = buttons.filter(({ text }) => text.text === label);
    const body = `${new URLSearchParams({ payload: JSON.stringify({ type: "block_actions", user: { id }, actions }) })}`;
    const stamp = `${Math.floor(Date.now() / 1000)}`;
    const signature = `v0=${createHmac("sha256", "signing-secret").update(`v0:${stamp}:${body}`).digest("hex")}`;
    const headers = { "X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": signature };
    expect((await fetch(`${server}/slack/actions`, { method: "POST", headers, body })).status).toBe(200);
  }
  return { ...slack, message, press };
}

/** An MCP client with default settings. A call gives its result as JSON. */
export interface McpClient {
  call(name: string, input: Record<string, unknown>): Promise<string>;
  close(): unknown;
}

/** Connects with nothing but an address. `browse` is the person, who ends at the client's own page. */
type Connect = (agent: string, browse: (address: string) => Promise<void>) => Promise<McpClient>;

const typescript =
  (AnyClient: typeof Client, Transport: typeof StreamableHTTPClientTransport): Connect =>
  async (agent, browse) => {
    const own = await listen((_, response) => response.end("{}"));
    const held: Record<string, never> = {};
    const keep = (name: string) => (value: unknown) => void Object.assign(held, { [name]: value });
    const authProvider = {
      redirectUrl: `${own.url}/callback`,
      clientMetadata: { client_name: "Desk", redirect_uris: [`${own.url}/callback`] },
      clientInformation: () => held.client,
      saveClientInformation: keep("client"),
      tokens: () => held.tokens,
      saveTokens: keep("tokens"),
      discoveryState: () => held.discovery,
      saveDiscoveryState: keep("discovery"),
      codeVerifier: () => held.verifier ?? "",
      saveCodeVerifier: keep("verifier"),
      redirectToAuthorization: (address: URL) => browse(address.href),
    };
    const client = new AnyClient({ name: "desk", version: "1" });
    const first = new Transport(new URL(agent), { authProvider });
    await expect(client.connect(first)).rejects.toThrow(/Unauthorized/);
    const returned = new URL(own.received[0]?.url ?? "", own.url).searchParams;
    own.stop();
    await first.finishAuth(returned.get("code") ?? "", returned.get("iss") ?? "");
    await client.connect(new Transport(new URL(agent), { authProvider }));
    return {
      call: async (name, input) => JSON.stringify(await client.callTool({ name, arguments: input })),
      close: () => client.close(),
    };
  };

const interpreter = fileURLToPath(new URL("../../sdk/python/.venv/bin/python", import.meta.url));

export const hasPython = existsSync(interpreter);

const python: Connect = async (agent, browse) => {
  const child = spawn(interpreter, [fileURLToPath(new URL("mcp/member.py", import.meta.url)), agent], {
    env: {},
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  await browse((await lines.next()).value);
  return {
    async call(name, input) {
      child.stdin.write(`${JSON.stringify([name, input])}\n`);
      return (await lines.next()).value;
    },
    close: () => child.kill(),
  };
};

export const clients = {
  "TypeScript 2": typescript(Client, StreamableHTTPClientTransport),
  // What is used of the two is the same.
  "TypeScript 1": typescript(OlderClient as never, OlderTransport as never),
  Python: python,
};
