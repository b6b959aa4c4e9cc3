import { button, expect, field, link, save, test } from "./fixtures";

test("an empty Overview leads to the first tool, agent and call", async ({ app, admin, shop }) => {
  const steps = app.getByRole("region", { name: "Get started" });
  await app.goto("/");
  await steps.getByRole("link", { name: "Create a tool" }).click();
  await expect(app).toHaveURL(/\/tools$/);
  await admin("POST", "apply", {
    tools: [{ name: "t", http: { url: shop.url } }],
    agents: [{ name: "a", tools: ["t"] }],
  });
  await app.goto("/");
  await expect(field(steps, "Done")).toHaveCount(2);
  await steps.getByRole("link", { name: "Make the first call" }).click();
  await expect(app).toHaveURL(/agents\/a\/connect/);
  await admin("POST", "agents/a/calls", { tool: "t" });
  await link(app, "Overview").click();
  await expect(link(app, "t")).toBeVisible();
  await expect(steps).toBeHidden();
});

test("a schema keeps its keys' order, and a list is sent only when it has changed", async ({
  app,
  admin,
  seeded: _,
}) => {
  const schema = '{"type":"object","properties":{"z":{},"2":{},"1":{}}}';
  await app.goto("/tools/get_order");
  await app.getByText("Schemas as JSON").click();
  await field(app, "Output schema").fill(schema.replace('"z"', "z"));
  await expect(field(app, "Output schema").locator(".cm-lintRange-error")).toHaveText("z");
  await field(app, "Output schema").fill(schema);
  await save(app);
  await app.reload();
  await field(app, "Method").selectOption("POST");
  await save(app);
  expect(await admin("GET", "tools/get_order")).toContain(schema);

  await link(app, "Agents").click();
  await link(app, "support").waitFor();
  await link(app, "Workflows").click();
  const [again] = await Promise.all([app.waitForResponse(/v1\/agents\?/), link(app, "Agents").click()]);
  expect(again.status()).toBe(304);
  await expect(link(app, "support")).toBeVisible();
});

test("a refusal names its field in the form's words", async ({ app, refusals, seeded: _ }) => {
  refusals.push(422);
  const bar = app.getByRole("region", { name: "Unsaved changes" });
  await app.goto("/agents/support/settings");
  await field(app, "Steps in a turn").fill("-1");
  await button(app, "Save").click();
  await expect(bar).toContainText("Not saved. Steps in a turn: ");
  await button(app, "Discard").click();
  await app.goto("/tools/get_order?tab=context");
  await field(app, "Your own patterns").fill("fine\n(");
  await expect(app.getByRole("alert")).toContainText(/^Item 2: /);
  await button(app, "Save").click();
  await expect(bar).toContainText("Not saved. Your own patterns, item 2: ");
  await button(app, "Discard").click();
  await app.goto("/tools/new/mcp");
  await field(app, "Name").fill("ask");
  await button(app, "Create tool").click();
  await expect(bar).toContainText("Not saved. Server: ");
});
