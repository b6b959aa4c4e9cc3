import { button, choice, expect, field, figure, inspect, link, save, say, tab, test } from "./fixtures";
import { bigId, signToken } from "./standIns";

test.beforeEach(({ seeded: _ }) => {});

test("an app is created, previewed and given a secret", async ({ app, admin, refusals }) => {
  refusals.push(422);
  const preview = app.getByRole("complementary", { name: "Preview" });
  await app.goto("/apps");
  await button(app, "New app").click();
  await field(app, "Name").fill("storefront");
  await field(app, "Agent").selectOption("support");
  await field(app, "Allowed origins").fill("shop.example.com/cart");
  await button(app, "Create app").click();
  await expect(field(app, "Allowed origins")).toHaveAttribute("aria-invalid", "true");
  await field(app, "Allowed origins").fill("https://shop.example.com");
  await button(app, "Create app").click();

  await field(app, "Greeting").fill("Ask about your order");
  await expect(preview.getByText("Ask about your order")).toBeVisible();
  const { public_key } = JSON.parse(await admin("GET", "apps/storefront"));
  await expect(figure(app, "Embed snippet")).toContainText(`data-app="${public_key}"`);
  await inspect(app, "widget");
  await tab(app, "Settings").click();
  await field(app, "Per visitor").fill("5");
  await inspect(app, "settings");
  await admin("POST", "tools", { name: "add_to_cart", event: { mode: "wait" } });
  await tab(app, "Tools").click();
  await button(app, "Add tools").click();
  await field(app, "add_to_cart").check();
  await button(app, "Add 1 tool").click();
  await inspect(app, "tools");
  await save(app);
  expect(JSON.parse(await admin("GET", "apps/storefront"))).toMatchObject({
    anonymous: { per_visitor: 5 },
    appearance: { greeting: "Ask about your order" },
    tools: [{ name: "add_to_cart" }],
  });

  await tab(app, "Identity").click();
  await button(app, "Rotate secret").click();
  await button(app, "Rotate").click();
  const secret = await figure(app, "App secret").locator("pre").innerText();
  await button(app, "Done").click();
  await app.getByText("Sign in as a visitor").click();
  await field(app, "Identity token").fill(signToken(secret, "c7"));
  await preview.getByRole("textbox", { name: "Message" }).fill("Where is order A1?");
  await app.keyboard.press("Enter");
  await expect(preview.getByText("The shop says")).toBeVisible();
  await inspect(app, "identity");
  await link(app, "Calls").click();
  await expect(app.getByRole("row", { name: "get_order" })).toContainText("c7Widget");
});

test("removing the shared secret lets the app secret verify tokens again", async ({ app, admin }) => {
  await admin("POST", "apps", {
    name: "storefront",
    agent: "support",
    identity: { secret: "a secret shared with the site" },
  });
  const { secret } = JSON.parse(await admin("POST", "apps/storefront/secret"));
  await app.goto("/apps/storefront?tab=identity");
  await field(app, "Remove the stored secret").check();
  await inspect(app, "remove-secret");
  await save(app);
  await expect(field(app, "Remove the stored secret")).not.toBeChecked();

  const preview = app.getByRole("complementary", { name: "Preview" });
  await app.getByText("Sign in as a visitor").click();
  await field(app, "Identity token").fill(signToken(secret, "c7"));
  await preview.getByRole("textbox", { name: "Message" }).fill("Where is order A1?");
  await app.keyboard.press("Enter");
  await expect(preview.getByText("The shop says")).toBeVisible();
  await link(app, "Calls").click();
  await expect(app.getByRole("row", { name: "get_order" })).toContainText("c7Widget");
});

test("the builder answers an event tool's test, in both modes", async ({ app, admin }) => {
  await admin("PUT", "agents/support", { model: { provider: "local", name: "small" } });
  await admin("DELETE", "tools/get_order");
  await app.goto("/agents/support");
  await button(app, "Add tool").click();
  await choice(app, "Chat window event").click();
  await field(app, "Name").fill("get_order");
  await field(app, "Event name").fill("order.show");
  await expect(figure(app, "Responder code")).toContainText('Toolcrib.onEvent("order.show"');
  await field(app, "New input").fill("order_id");
  await button(app, "Add input").click();
  await button(app, "Create tool").click();
  await expect(app.getByRole("heading", { name: "get_order" })).toBeVisible();
  await field(app, "order_id").fill("A1");
  await button(app, "Run test").click();
  await expect(field(app, "Event order.show")).toContainText("Expires in 10");
  await field(app, "An error").check();
  await field(app, "Error").fill("The cart is locked");
  await button(app, "Send answer").click();
  await expect(figure(app, "Result")).toContainText(/EVENT_RESPONDER_FAILED.*The cart is locked/s);

  const log = app.getByRole("log");
  await app.goto("/agents/support/chat");
  await say(app, "Show order A1");
  await field(log, "Answer").fill(`{"id": ${bigId}}`);
  await button(log, "Send answer").click();
  await expect(log).toContainText(`The shop says: {"id":${bigId}}`);

  await app.goto("/tools/get_order");
  await field(app, "Async").check();
  await expect(figure(app, "Responder code")).toContainText("ctx.later()");
  await save(app);
  await inspect(app, "event-tool");
  await app.goto("/agents/support/chat");
  await button(app, "New conversation").click();
  await say(app, "Show order B2");
  await expect(log).toContainText("report back");
  await field(log, "Answer").fill('{"slot": "Tuesday"}');
  await inspect(app, "event-card");
  await button(log, "Send answer").click();
  await expect(log).toContainText(/Follow-up.*You said:.*Tuesday/s);

  await link(app, "Inbox").click();
  await field(app, "Conversations").getByRole("link").first().click();
  await expect(figure(field(app, "Event record of order.show"), "Answer")).toContainText("Tuesday");
  await expect(app.locator(".bubble")).toHaveText(["Show order B2"]);
  await inspect(app, "inbox");
});
