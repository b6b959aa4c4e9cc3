import { button, expect, field, inspect, save, test } from "./fixtures";

const removal = "Remove the stored secret";

test.beforeEach(({ seeded: _ }) => {});

test("a connection's secret is replaced or removed, whichever was asked last", async ({ app, admin, shop }) => {
  await admin("POST", "connections", {
    name: "shop",
    hosts: [shop.url],
    auth: { type: "bearer", token: "first-token" },
  });
  await admin("PUT", "tools/get_order", {
    http: { url: `${shop.url}/orders/{order_id}` },
    auth: { type: "connection", name: "shop" },
  });
  await app.goto("/connections");
  await button(app, "Edit shop").click();
  await field(app, removal).check();
  await field(app, "Token").fill("second-token");
  await expect(field(app, removal)).not.toBeChecked();
  await save(app);
  await admin("POST", "agents/support/calls", { tool: "get_order", arguments: { order_id: "A1" } });
  expect(shop.received.at(-1)?.headers.authorization).toBe("Bearer second-token");

  await app.reload();
  await expect(app.getByRole("row", { name: "shop" })).toContainText("Active");
  await button(app, "Edit shop").click();
  await field(app, removal).check();
  await field(app, "Auth type").selectOption("basic");
  await expect(field(app, removal)).toBeHidden();
  await field(app, "Auth type").selectOption("bearer");
  await expect(field(app, removal)).not.toBeChecked();
  await field(app, "Token").fill("third-token");
  await field(app, removal).check();
  await expect(field(app, "Token")).toBeEmpty();
  await inspect(app, "connection");
  await save(app);
  await expect(app.getByRole("row", { name: "shop" })).toContainText("Needs authentication");
});

test("a provider moves to a server that asks for no key", async ({ app, admin, model, shop, refusals }) => {
  refusals.push(422);
  await admin("PUT", "providers/local", { type: "openai_compatible", base_url: shop.url, api_key: "hosted-key" });
  await app.goto("/settings/providers");
  await button(app, "Edit").click();
  await field(app, "Base URL").fill(`${model.url}/v1`);
  await button(app, "Save").click();
  await expect(field(app, "API key")).toHaveAttribute("aria-invalid", "true");
  await field(app, removal).check();
  await expect(field(app, "API key")).not.toHaveAttribute("aria-invalid", "true");
  await inspect(app, "provider");
  await save(app);
  await admin("POST", "providers/local/test", { model: "small" });
  expect(model.received).toHaveLength(1);
  expect(JSON.stringify(model.received)).not.toContain("hosted-key");
});
