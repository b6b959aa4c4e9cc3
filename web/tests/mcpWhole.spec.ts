import type { Locator } from "@playwright/test";
import { startServer } from "../scripts/server.js";
import { test as base, button, expect, expectAccessible, field, inspect, say, tab } from "./fixtures";
import { hostile, listen, type StandIn } from "./standIns";
import { log, startParrot, test as widgetTest } from "./widgetFixtures";

const seatForm = {
  type: "object",
  properties: {
    seat: {
      type: "string",
      title: "Seat",
      oneOf: [
        { const: "w", title: "Window" },
        { const: "a", title: "Aisle" },
      ],
    },
    bags: { type: "integer", title: "Bags", description: "At most 23 kg each.", default: 1 },
    extras: { type: "array", title: "Extras", items: { enum: ["Meal", "Blanket"] } },
    news: { type: "boolean", title: "Send me offers" },
  },
  required: ["seat"],
};

interface Airline extends StandIn {
  tools: string[];
}

/** An MCP server at /mcp whose tools ask for a seat, one at /private that wants a sign-in, and a registry of both. */
async function startAirline(): Promise<Airline> {
  const tools = ["book"];
  const airline: StandIn = await listen(({ url, body }, response) => {
    const remote = (name: string, path: string, headers: object[]) => ({
      server: { name, description: hostile, remotes: [{ type: "streamable-http", url: airline.url + path, headers }] },
    });
    const key = { name: "X-Api-Key", description: "From your account's page.", isSecret: true };
    const servers = [remote("com.example/flights", "/mcp", [key]), remote("com.example/crew-mcp", "/private", [])];
    if (url.startsWith("/v0.1/servers")) return response.end(JSON.stringify({ servers }));
    if (url !== "/mcp") return response.writeHead(401).end();
    const { id, method, params } = JSON.parse(body);
    const answer = params.inputResponses?.seat;
    const question = { method: "elicitation/create", params: { message: hostile, requestedSchema: seatForm } };
    const results: Record<string, object> = {
      "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {}, prompts: {} } },
      "tools/list": { tools: tools.map((name) => ({ name, inputSchema: { type: "object" } })) },
      "prompts/list": { prompts: [{ name: "plan", description: "Plans a trip." }] },
      "tools/call": answer
        ? { content: [{ type: "text", text: `Got ${answer.action} ${Object.values(answer.content ?? {}).join(" ")}` }] }
        : { resultType: "input_required", inputRequests: { seat: question } },
    };
    return response.end(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] }));
  });
  return { ...airline, tools };
}

const test = base.extend<{ airline: Airline }>({
  airline: async ({ browserName: _ }, use) => {
    const airline = await startAirline();
    await use(airline);
    airline.stop();
  },
  server: async ({ airline }, use) => {
    const server = await startServer(["serve", "--allow-address", "127.0.0.1", "--mcp-registry", airline.url]);
    await use(server);
    await server.stop();
  },
});

async function chooseSeat(form: Locator) {
  await expect(form).toContainText(hostile);
  await form.getByRole("combobox", { name: "Seat" }).selectOption("Window");
  await field(form, "Blanket").check();
}

test("a pasted server is attached whole, asks in the test chat, and adds a tool", async ({ app, admin, airline }) => {
  const model = await startParrot();
  await admin("POST", "providers", { name: "p", type: "openai_compatible", base_url: model.url });
  await admin("POST", "agents", { name: "desk", model: { provider: "p", name: "m" } });
  await app.goto("/servers");
  await button(app, "Paste JSON").click();
  const server = `{"url": "${airline.url}/mcp", "headers": {"X-Team": "\${env:TEAM}"}}`;
  await app
    .getByRole("textbox")
    .fill(`{"mcpServers": {\n  // Mine\n  "air": ${server},\n  "files": {"command": "npx"}\n}}`);
  await button(app, "Add").click();
  await field(app, "TEAM").fill("blue");
  await inspect(app, "paste");
  await button(app, "Add").click();
  await expect(app.getByRole("dialog")).toContainText('"files" is a program');
  await button(app, "Done").click();
  await expect(app.getByRole("row", { name: "air" })).toContainText("Online");
  await inspect(app, "servers");

  await app.goto("/agents/desk/tools");
  await button(app, "Add MCP server").click();
  await field(app, "Except").fill("cancel_*");
  await button(app, "Save").click();
  await expect(app.getByRole("article", { name: "MCP server air" })).toContainText("2 tools, except cancel_*");
  await inspect(app, "attached");

  await tab(app, "Test chat").click();
  await say(app, "call book");
  const question = app.getByRole("article", { name: "Question of air" });
  await chooseSeat(question);
  await inspect(app, "question");
  await button(question, "Answer").click();
  await expect(app.getByText("Heard: Got accept w 1 Blanket false")).toBeVisible();
  model.stop();

  airline.tools.push("upgrade");
  await app.goto("/servers/air");
  await expect(app.getByRole("table", { name: "Offered tools" })).toContainText("upgrade");
  await inspect(app, "added");
  await button(app, "Accept all").click();
  await expect(app.getByText("The server has no more tools to pick.")).toBeVisible();
  expect(await admin("POST", "agents/desk/bind", {})).toContain('"name":"upgrade"');
});

test("servers are added from a registry, with a key or a sign-in", async ({ app, admin }) => {
  async function choose(name: string) {
    await app.goto("/servers");
    await button(app, "Registry").click();
    await field(app, "Part of a name").fill("example");
    await button(app, "Search").click();
    await expect(app.getByRole("article", { name })).toContainText(hostile);
    await inspect(app, "registry");
    await button(app.getByRole("article", { name }), "Choose").click();
    await button(app, "Add").click();
  }
  await choose("com.example/flights");
  await expect(app.getByText("From your account's page.")).toBeVisible();
  await field(app, "X_API_KEY").fill("planted-key");
  await button(app, "Add").click();
  await expect(app.getByRole("table", { name: "Offered tools" })).toContainText("plan (prompt)");
  await button(app, "Edit server").click();
  await inspect(app, "headers");
  await button(app, "Save").click();
  await expect(app.getByRole("dialog")).toBeHidden();
  expect(await admin("GET", "mcp_servers/flights")).toMatch(/^(?!.*planted).*X-Api-Key/);

  await choose("com.example/crew-mcp");
  await button(app.getByRole("dialog", { name: "Set up OAuth" }), "Cancel").click();
  await expect(app).toHaveURL(/servers\/crew$/);
});

widgetTest("a server's question is a form in the widget, also after a reload", async ({ page, visit, admin }) => {
  const airline = await startAirline();
  const [agent] = (await admin<{ items: object[] }>("agents")).items;
  await admin("apply", {
    mcp_servers: [{ name: "air", url: `${airline.url}/mcp` }],
    agents: [{ ...agent, tools: [{ mcp_server: "air" }] }],
  });
  await visit(page);
  await say(page, "call air_book");
  const form = page.getByRole("form", { name: "Question" }).last();
  await expect(form).toBeVisible();
  await visit(page);
  await button(form, "Answer").click();
  await chooseSeat(form);
  await expectAccessible(page);
  await inspect(page, "widget");
  await button(form, "Answer").click();
  await expect(log(page)).toContainText("Heard: Got accept w 1 Blanket false");
  await say(page, "call air_book");
  await button(form, "Decline").click();
  await expect(log(page)).toContainText("Heard: Got decline");
  airline.stop();
});
