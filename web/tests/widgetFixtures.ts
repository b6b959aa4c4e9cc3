import { test as base, expect, type Page } from "@playwright/test";
import { startServer } from "../scripts/server.js";
import { listen, signToken } from "./standIns";

export const secret = "the-secret-of-the-test-app";

export const tokenFor = (sub: string, seconds?: number) => signToken(secret, sub, seconds);

/** A model that obeys "call TOOL ARGUMENTS", once for each line, and "say JSON", and otherwise repeats what it was told. */
export const startParrot = () =>
  listen(({ body }, response) => {
    const { messages }: { messages: { content: string }[] } = JSON.parse(body);
    const last = messages.at(-1)?.content ?? "";
    const calls = [...last.matchAll(/^call (\w+) ?(.+)?/gm)].map(([, name, args = "{}"], index) => ({
      index,
      id: `call_${Math.random()}`,
      type: "function",
      function: { name, arguments: args },
    }));
    const words = last.startsWith("say ") ? JSON.parse(last.slice(4)) : `Heard: ${last.replaceAll("_", "\\_")}`;
    const choice = {
      index: 0,
      delta: calls.length > 0 ? { tool_calls: calls } : { content: words },
      finish_reason: "stop",
    };
    response.setHeader("Content-Type", "text/event-stream");
    response.end(`data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`);
  });

/** A site under a strict policy. Its page runs the script in its own address's query. */
export const startSite = (toolcrib: string) =>
  listen(({ url }, response) => {
    const { pathname, search } = new URL(url, toolcrib);
    const policy = `default-src 'none'; script-src 'self' ${toolcrib}; connect-src ${toolcrib}; img-src data:`;
    response.writeHead(200, {
      "Content-Security-Policy": policy,
      "Content-Type": pathname === "/" ? "text/html" : "text/javascript",
    });
    if (pathname === "/page.js") response.end(decodeURIComponent(search.slice(1)));
    else if (pathname !== "/") response.end('{"answer":"from the site"}');
    else
      response.end(`<!doctype html><html lang="en"><title>Site</title><meta name="viewport" content="width=device-width">
        <link rel="icon" href="data:,"><main><h1>Site</h1></main>
        <script src="${toolcrib}/widget.js" data-app="pk_test"></script><script src="/page.js${search}"></script>`);
  });

const ownIcon = '<svg viewBox="0 0 24 24"><circle cx="12" cy="12" r="9" fill="teal"/></svg>';
const anyInput = { type: "object", additionalProperties: true };

const config = (site: string, model: string) => ({
  connections: [{ name: "notes", hosts: [site], auth: { type: "bearer" } }],
  tools: [
    {
      name: "cart",
      event: { wait: "60s" },
      input_schema: anyInput,
      widget: { label: "Cart", icon: ownIcon, status: "Filling it" },
    },
    { name: "hurry", event: { wait: "1s" } },
    { name: "book", event: { mode: "async" } },
    { name: "note", http: { url: `${site}/note` }, auth: { type: "connection", name: "notes", end_user: true } },
    {
      name: "send",
      http: { method: "POST", url: `${site}/send` },
      input_schema: anyInput,
      controls: {
        approval: "user",
        remember_approval: true,
        // biome-ignore lint/suspicious/noThenProperty: the config format names it so
        rules: [{ when: "has(args.large)", then: "staff_approval" }],
      },
      widget: { visibility: "full", label: "Letter", icon: "mail" },
    },
  ],
  providers: [{ name: "local", type: "openai_compatible", base_url: model }],
  agents: [
    { name: "a", model: { provider: "local", name: "parrot" }, tools: ["cart", "hurry", "book", "note", "send"] },
  ],
  apps: [
    {
      name: "site",
      agent: "a",
      public_key: "pk_test",
      secret,
      origins: [site],
      appearance: { title: "Help", greeting: "Hello!" },
    },
  ],
});

interface Fixtures {
  server: Awaited<ReturnType<typeof startServer>>;
  /** Calls the API with the admin key. */
  admin: <Reply>(path: string, body?: object) => Promise<Reply>;
  /** The address of a site with the widget, on another origin than the server. */
  site: string;
  /** Loads the site with a script of its own, and opens the chat. */
  visit: (page: Page, script?: string) => Promise<void>;
}

export const test = base.extend<Fixtures>({
  server: async ({ browserName: _ }, use) => {
    const server = await startServer();
    await use(server);
    await server.stop();
  },
  admin: ({ server }, use) =>
    use(async (path, body) => {
      const headers = { Authorization: `Bearer ${server.key}` };
      const response = await fetch(`${server.url}/api/v1/${path}`, {
        method: body ? "POST" : "GET",
        headers: { ...headers, "Content-Type": "application/json" },
        body: JSON.stringify(body),
      });
      expect(response.ok, await response.clone().text()).toBe(true);
      return response.json();
    }),
  site: async ({ server, admin }, use) => {
    const [site, model] = [await startSite(server.url), await startParrot()];
    await admin("apply", config(site.url, model.url));
    await use(site.url);
    site.stop();
    model.stop();
  },
  visit: async ({ site, context }, use) => {
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(String(error.error())));
    context.on(
      "console",
      (message) => message.text().includes("Content Security Policy") && faults.push(message.text()),
    );
    await use(async (page, script = "") => {
      await page.goto(`${site}/?${encodeURIComponent(script)}`);
      await page.getByRole("button", { name: "Open the chat" }).click();
    });
    expect(faults).toEqual([]);
  },
});

export const signedIn = (user: string) => `Toolcrib.identify("${tokenFor(user)}");`;

export const log = (page: Page) => page.getByRole("log");
