import { createHmac } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { test as base, button, choice, expect, field, figure, inspect, link, save, say } from "./fixtures";
import { listen, type StandIn } from "./standIns";

/** A product's page, a SearXNG, and a Shopify store whose merchant signs in at once. */
async function startSite(): Promise<StandIn> {
  const site: StandIn = await listen(({ url, headers }, response) => {
    const { pathname, searchParams } = new URL(url, site.url);
    const reply = (value: object) => response.end(JSON.stringify(value));
    if (pathname === "/search")
      return reply({ results: [{ title: "Kettles", url: "https://shop.example.com/kettles", content: "In stock." }] });
    if (pathname === "/admin/oauth/access_token") return reply({ access_token: "store-token" });
    if (pathname === "/admin/oauth/authorize") {
      const back = new URLSearchParams({ code: "1", shop: headers.host ?? "", state: searchParams.get("state") ?? "" });
      back.set("hmac", createHmac("sha256", "app-secret").update(back.toString()).digest("hex"));
      return response.writeHead(302, { Location: `${searchParams.get("redirect_uri")}?${back}` }).end();
    }
    if (!pathname.endsWith("graphql.json"))
      return response.setHeader("Content-Type", "text/html").end('<h1>Kettle</h1><p class="price">89.10</p>');
    if (headers["x-shopify-access-token"] !== "store-token") return response.writeHead(401).end("{}");
    return reply({ data: { shop: { shopPolicies: [{ type: "REFUND_POLICY", body: "<p>Thirty days.</p>" }] } } });
  });
  return site;
}

const test = base.extend<{ site: StandIn }>({
  site: async ({ server: _ }, use) => {
    const site = await startSite();
    await use(site);
    site.stop();
  },
});

async function runTest(page: Page, inputs: Record<string, string>) {
  for (const [name, value] of Object.entries(inputs)) await field(page.getByRole("complementary"), name).fill(value);
  await button(page, "Run test").click();
  return figure(page, "Result");
}

test("a browser tool fetches, extracts and searches", async ({ app, admin, site }) => {
  await app.goto("/tools");
  await button(app, "New tool").click();
  await inspect(app, "types");
  await app.getByRole("link", { name: /^Browser/ }).click();
  await field(app, "Name").fill("browse");
  await button(app, "Create tool").click();
  await expect(app).toHaveURL(/tools\/browse/);
  await expect(await runTest(app, { url: `${site.url}/kettle` })).toContainText("OUTBOUND_ADDRESS_REFUSED");
  await field(app, "Reach allowed internal addresses").check();
  await expect(await runTest(app, {})).toContainText("Kettle");

  await field(app, "Extract").check();
  await field(app, "New field").fill("price");
  await button(app, "Add field").click();
  await field(app, "price").fill("p[");
  await expect(field(app, "price")).toHaveAttribute("aria-invalid", "true");
  await field(app, "price").fill(".price");
  await expect(await runTest(app, {})).toContainText(/"price":\s*\[?\s*"89.10"/);
  await inspect(app, "extract");

  await app.getByRole("radio", { name: "Search" }).check();
  await field(app, "Search server").fill(site.url);
  await expect(await runTest(app, { url: "", query: "kettles" })).toContainText("In stock.");
  await field(app, "Search with").selectOption("Brave");
  await field(app, "API key").fill("brave-secret");
  await save(app);
  await inspect(app, "search");
  const stored = await admin("GET", "tools/browse");
  expect(JSON.parse(stored)).toMatchObject({ browser: { search: { provider: "brave" } }, auth: { type: "api_key" } });
  expect(stored).not.toContain(site.url);
});

test("a store is linked from an agent, which gets all its actions in one click", async ({
  app,
  admin,
  site,
  refusals,
}) => {
  refusals.push(422);
  await admin("POST", "agents", { name: "clerk" });
  await app.goto("/agents/clerk");
  await button(app, "Add tool").click();
  await choice(app, "Shopify store").click();
  await button(app, "Link a Shopify store").click();
  await field(app, "Store").fill("not a store");
  await field(app, "Existing token").check();
  await field(app, "Admin API token").fill("store-token");
  await button(app, "Link store").click();
  await expect(field(app, "Store")).toHaveAccessibleDescription(/myshopify.com/);
  await field(app, "Store").fill(site.url);
  await inspect(app, "link");
  await button(app, "Link store").click();
  await button(app, "Add all actions as a toolbox").click();
  await expect(app).toHaveURL(/toolboxes\/shopify/);
  await inspect(app, "toolbox");
  expect(JSON.parse(await admin("GET", "agents/clerk")).tools).toHaveLength(7);

  await link(app, "shopify_get_policies").click();
  await expect(field(app, "Linked store")).toHaveValue("shopify");
  await expect(await runTest(app, {})).toContainText("Thirty days.");
  await inspect(app, "action");

  await app.goto("/tools/shopify_view_cart");
  await expect(app.getByText("The widget answers this")).toBeVisible();
  await button(app, "Run test").click();
  await expect(app.getByRole("complementary").getByRole("status").first()).toContainText("Pending");
  await inspect(app, "cart");
});

test("a store is linked by OAuth, and one action becomes a tool", async ({ app, site }) => {
  await app.goto("/tools/new/shopify");
  await field(app, "Name").fill("policies");
  await field(app, "Action").selectOption("Get policies");
  await button(app, "Link a Shopify store").click();
  await field(app, "Store").fill(site.url);
  await field(app, "OAuth").check();
  await field(app, "Client ID").fill("app");
  await field(app, "Client secret").fill("app-secret");
  await inspect(app, "oauth");
  await button(app, "Link store").click();
  await button(app, "Connect").click();
  await expect(button(app, "Reconnect")).toBeVisible();
  await inspect(app, "linked");
  await button(app, "Done").click();
  await expect(field(app, "Linked store")).toHaveValue("shopify");
  await button(app, "Create tool").click();
  await expect(app).toHaveURL(/tools\/policies/);
  await expect(await runTest(app, {})).toContainText("Thirty days.");

  await app.goto("/connections");
  await inspect(app, "connections");
  await button(app, "Add actions").click();
  await expect(link(app, "shopify_look_up_order")).toBeVisible();
});

test("capabilities are switches, and are not among an agent's tools", async ({ app, admin, site, seeded: _ }) => {
  const search = () =>
    admin("POST", "agents/support/calls", { tool: "toolcrib_web_search", arguments: { query: "a" } });
  expect(await search()).toContain("TOOL_NOT_FOUND");
  await app.goto("/agents/support/capabilities");
  await expect(field(app, "Code execution")).toBeDisabled();
  await expect(field(app, "Code execution")).toHaveAccessibleDescription(/no sandbox/);
  await field(app, "Web search").check();
  await field(app, "Search server").fill(site.url);
  await field(app, "Read web pages").check();
  await field(app, "Create documents").check();
  await save(app);
  await inspect(app, "capabilities");
  expect(await search()).toContain("In stock.");
  await field(app, "Denied domains").fill("example.com");
  await save(app);
  expect(await search()).not.toContain("In stock.");

  await app.goto("/agents/support/chat");
  await say(app, "Write a report");
  const saved = app.waitForEvent("download");
  await button(app, "Download report.csv").click();
  expect(await readFile(await (await saved).path(), "utf8")).toMatch(/sku\s+MUG/);
  await inspect(app, "document");

  await app.goto("/agents/support/tools");
  await expect(app.getByRole("table", { name: "Custom tools" }).getByRole("link")).toHaveText([
    "get_order",
    "refund_order",
  ]);
});
