import { test as base, button, choice, expect, field, figure, inspect, link, save, say, tab } from "./fixtures";
import type { StandIn } from "./standIns";
import { startVendor } from "./vendor";

const test = base.extend<{ vendor: StandIn }>({
  vendor: async ({ seeded: _ }, use) => {
    const vendor = await startVendor();
    await use(vendor);
    vendor.stop();
  },
});

const endUserOption = "Use end user's connection at runtime for this tool";

test("the drawer leads from an app to a working tool", async ({ app, admin, vendor, refusals }) => {
  refusals.push(422);
  const drawer = app.getByRole("dialog");
  await app.goto("/agents/support");
  await button(app, "Add tool").click();
  await expect(drawer).toHaveAccessibleName("Select the app you want to connect");
  await expect(choice(drawer, "Custom HTTP Endpoint")).toBeVisible();
  await expect(choice(drawer, "Slack")).toBeVisible();
  await inspect(app, "app");
  await choice(drawer, "Slack").click();
  await expect(drawer).toHaveAccessibleName("Select an action");
  await inspect(app, "action");
  await choice(drawer, "Send a message").click();

  await expect(drawer).toHaveAccessibleName("Connection");
  await drawer.getByText("Use another address").click();
  await field(drawer, "Base URL").fill(vendor.url);
  await field(drawer, "Token").fill("bot-token");
  await inspect(app, "connection");
  await button(drawer, "Continue").click();

  await expect(drawer).toHaveAccessibleName("Configure");
  const channel = field(drawer, "Input channel");
  await field(channel, "Filled by").selectOption("Bound to a value");
  await button(channel, "Load more options").click();
  await field(channel, "Bound value").selectOption({ label: "refunds" });
  await inspect(app, "configure");
  await button(channel, "Enter custom value").click();
  await expect(channel.getByRole("textbox")).toHaveValue("C2");
  await field(drawer, "Name").fill("not a name");
  await button(drawer, "Add tool").click();
  await expect(field(drawer, "Name")).toHaveAttribute("aria-invalid", "true");
  await field(drawer, "Name").fill("tell_team");
  await button(drawer, "Add tool").click();
  await expect(app.getByRole("row", { name: "tell_team" }).getByRole("cell").nth(2)).toHaveText("slack");

  await admin("POST", "agents/support/calls", { tool: "tell_team", arguments: { text: "Hello" } });
  expect(vendor.received.at(-1)).toMatchObject({
    url: "/chat.postMessage",
    headers: { authorization: "Bearer bot-token" },
  });
  expect(vendor.received.at(-1)?.body).toBe("channel=C2&text=Hello");
  await button(app.getByRole("row", { name: "tell_team" }), "Configure").click();
  await expect(field(channel, "Bound value").getByRole("option", { selected: true })).toHaveText("refunds");
  await button(drawer, "Done").click();
  await link(app, "tell_team").click();
  await expect(figure(app, "The action's request")).toContainText(`POST ${vendor.url}/chat.postMessage`);
  await inspect(app, "connector-tool");
});

test("the builder and then an end user connect by OAuth", async ({ app, admin, server, vendor }) => {
  const row = app.getByRole("row", { name: "vendor" });
  await app.goto("/connections");
  await button(app, "New connection").click();
  await field(app, "Name").fill("vendor");
  await field(app, "Hosts").fill(vendor.url);
  await field(app, "Auth type").selectOption("OAuth2");
  await field(app, "Client ID").fill("client");
  await field(app, "Client secret").fill("client-secret");
  await field(app, "Authorization URL").fill(`${vendor.url}/authorize`);
  await field(app, "Token URL").fill(`${vendor.url}/token`);
  await expect(figure(app.getByRole("dialog"), "OAuth callback address")).toContainText(
    `${server.url}/connect/callback`,
  );
  await inspect(app, "new-connection");
  await save(app);
  await expect(row).toContainText("Needs authentication");
  await button(row, "Connect").click();
  await expect(button(row, "Reconnect")).toBeVisible();
  await inspect(app, "connections");
  await row.getByRole("button", { name: /^Edit/ }).click();
  await field(app, "Scopes").fill("orders");
  await expect(app.getByText("A new scope takes a new sign-in")).toBeVisible();
  await button(app, "Save anyway").click();
  await expect(app.getByText("A scope has been added")).toBeVisible();
  await button(row, "Reconnect").click();
  await expect(app.getByText("A scope has been added")).toBeHidden();

  await admin("POST", "connections", { name: "no_secret", hosts: [vendor.url], auth: { type: "bearer" } });
  await admin("PUT", "tools/get_order", {
    http: { url: `${vendor.url}/orders/{order_id}` },
    auth: { type: "connection", name: "vendor" },
  });
  await app.goto("/tools/get_order?tab=context");
  const options = field(app, "Connection").getByRole("option");
  await expect(options).toHaveText(["Choose a connection", "vendor"]);
  await field(app, endUserOption).check();
  await expect(options).toHaveText(["Choose a connection", "no_secret", "vendor"]);
  await save(app);
  await inspect(app, "context");

  const log = app.getByRole("log");
  await app.goto("/agents/support");
  await expect(app.getByRole("row", { name: "get_order" })).toContainText("vendorEnd user");
  await tab(app, "Test chat").click();
  await app.getByText("Act as a user").click();
  await field(app, "User ID").fill("c1");
  await say(app, "Where is order A1?");
  await expect(button(log, "Connect")).toBeVisible();
  await inspect(app, "connect-card");
  await button(log, "Connect").click();
  await expect(log).toContainText(/vendor is connected.*Follow-up/s);

  await link(app, "Connections").click();
  await button(app, "Users of vendor").click();
  await expect(app.getByRole("row", { name: "c1" })).toContainText("Active");
  await inspect(app, "users");
  await button(app, "Revoke c1").click();
  await button(app, "Revoke").click();
  await expect(app.getByText("Nobody has connected yet")).toBeVisible();

  await app.goto("/tools/get_order");
  await field(app, "order_id").fill("A1");
  await field(app, "User ID").fill("c1");
  await button(app, "Run test").click();
  await button(app, "Connect").click();
  await expect(app.getByText("Run the test again.")).toBeVisible();
  await button(app, "Run test").click();
  await expect(figure(app, "Result")).toContainText("shipped");
});

test("connecting works when the provider cuts the popup off", async ({ app, vendor }) => {
  const drawer = app.getByRole("dialog");
  await app.goto("/agents/support");
  await button(app, "Add tool").click();
  await choice(drawer, "GitHub").click();
  await choice(drawer, "Get an issue").click();
  await drawer.getByText("Use another address").click();
  await field(drawer, "Base URL").fill(vendor.url);
  await field(drawer, "OAuth app").check();
  await field(drawer, "Client ID").fill("client");
  await field(drawer, "Authorization URL").fill(`${vendor.url}/authorize?isolated`);
  await field(drawer, "Token URL").fill(`${vendor.url}/token`);
  await button(drawer, "Continue").click();
  await expect(button(drawer, "Continue")).toBeDisabled();
  await inspect(app, "waiting");
  await button(drawer, "Connect").click();
  await expect(button(drawer, "Continue")).toBeEnabled();
  await field(drawer, endUserOption).check();
  await button(drawer, "Continue").click();
  await button(drawer, "Add tool").click();

  await link(app, "github_get_issue").click();
  await field(app, "Edit as JSON").check();
  await field(app, "Arguments").fill('{"owner": "shop", "repo": "site", "number": 1}');
  await field(app, "User ID").fill("c1");
  await button(app, "Run test").click();
  const [popup] = await Promise.all([app.context().waitForEvent("page"), button(app, "Connect").click()]);
  await field(app, "Code").fill(await popup.locator("#code").innerText());
  await button(app, "Confirm").click();
  await expect(app.getByText("github is connected.")).toBeVisible();
});
