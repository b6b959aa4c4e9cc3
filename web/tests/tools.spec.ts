import { button, choice, expect, expectAccessible, field, figure, link, save, say, tab, test } from "./fixtures";
import { bigId, hostile } from "./standIns";

test.beforeEach(({ seeded: _ }) => {});

test("two editors get a conflict, and both changes can be kept", async ({ app, admin, refusals }) => {
  refusals.push(412);
  await app.goto("/tools/get_order?tab=context");
  await field(app, "Description").fill("Mine.");
  await admin("PUT", "tools/get_order", {
    ...JSON.parse(await admin("GET", "tools/get_order")),
    controls: { timeout: "7s" },
  });
  await button(app, "Save").click();
  await expect(app.getByRole("alert")).toContainText("someone else changed this tool");
  expect(await admin("GET", "tools/get_order")).not.toContain("Mine.");

  await button(app, "Review their changes").click();
  await expect(app.getByRole("dialog")).toContainText('timeout"7s"');
  await button(app, "Keep my changes on top").click();
  await save(app);
  expect(JSON.parse(await admin("GET", "tools/get_order"))).toMatchObject({
    description: "Mine.",
    controls: { timeout: "7s" },
  });

  await button(app, "Versions").click();
  await expect(app.getByRole("dialog").locator("ins")).toHaveText(['"Mine."', '"7s"']);
});

test("errors appear at their field, and nothing typed is lost", async ({ app, shop, refusals }) => {
  refusals.push(422);
  await app.goto("/tools/refund_order");
  await field(app, "Body").press("ControlOrMeta+End");
  await field(app, "Body").press("Enter");
  await expect(field(app, "Body").locator(".cm-line")).toHaveText(["{", /amount/, "}", ""]);
  await field(app, "Body").fill('{"amount": ');
  await tab(app, "Controls").click();
  await field(app, "Timeout").fill("soon");
  await button(app, "Save").click();
  await expect(tab(app, "Input")).toHaveAccessibleName(/has errors/);
  await tab(app, "Input").click();
  await expect(field(app, "Body")).toHaveText('{"amount": ');
  await expect(field(app, "Body")).toHaveAccessibleDescription(/not valid JSON/);

  await field(app, "Body").fill('{"amount": "{amount}"}');
  await button(app, "Add header").click();
  await field(app, "Name").fill("bad name");
  await button(app, "Save").click();
  await tab(app, "Controls").click();
  await expect(field(app, "Timeout")).toHaveAccessibleDescription(/not a duration/);
  await field(app, "Timeout").fill("5s");
  await tab(app, "Input").click();
  await expect(field(app, "Name")).toHaveAttribute("aria-invalid", "true");

  await link(app, "Agents").click();
  await button(app, "Keep editing").click();
  await field(app, "Name").fill("X-Team");
  await field(app, "Value").fill("support");
  await field(app, "URL").fill(`${shop.url}/v2/refunds`);
  await save(app);
});

test("a pasted curl command fills the form, and its credential becomes a secret", async ({ app, admin, shop }) => {
  await app.goto("/toolboxes/orders");
  await button(app, "New tool").click();
  await app.getByRole("link", { name: /^HTTP API Call/ }).click();
  await field(app, "Name").fill("add_note");
  await app.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const command = `curl -X PUT '${shop.url}/orders/{order_id}?notify=true' \\\n -H 'Authorization: Bearer pasted-secret' -d '{"account":${bigId},"note":"{note}"}'`;
  await app.evaluate((text) => navigator.clipboard.writeText(text), command);
  await field(app, "URL").press("ControlOrMeta+v");
  await expect(field(app, "Input note")).toBeVisible();
  await button(app, "Create tool").click();

  await expect(app).toHaveURL(/add_note/);
  const stored = await admin("GET", "tools/add_note");
  expect(stored).toContain(`"account":${bigId}`);
  expect(stored).not.toContain("pasted-secret");
  expect(JSON.parse(stored)).toMatchObject({
    toolbox: "orders",
    auth: { type: "bearer" },
    http: { method: "PUT", query: [{ name: "notify", value: "true" }] },
  });
});

test("long numbers stay exact in arguments, results and saved schemas", async ({ app, admin, shop }) => {
  await admin(
    "POST",
    "tools",
    `{"name":"big","http":{"url":"${shop.url}/orders/{id}"},"input_schema":{"properties":{"id":{"type":"integer","maximum":${bigId}}}}}`,
  );
  await app.goto("/tools/big");
  await field(app, "What it is").fill("The order's number");
  await field(app, "id").fill(bigId);
  await button(app, "Run test").click();
  await expect(figure(app, "Result")).toContainText(`"id": ${bigId}`);
  expect(shop.received).toMatchObject([{ url: `/orders/${bigId}` }]);
  expect(await admin("GET", "tools/big")).toContain(`"maximum":${bigId},"description":"The order's number"`);
});

test("fields are ticked from a test result, and controls are saved in their units", async ({ app, admin }) => {
  await app.goto("/tools/get_order?tab=context");
  await field(app, "order_id").fill("A1");
  await button(app, "Run test").click();
  await field(app, "Send partial response").check();
  await field(app, "customer").check();
  await field(app, "tier").uncheck();
  await field(app, "sku").check();
  await field(app, "Email").check();
  await expectAccessible(app);
  await tab(app, "Controls").click();
  await field(app, "Retries").fill("2");
  await field(app, "Maximum delay (ms)").fill("1500");
  await field(app, "Require approval before tool execution").check();
  await field(app, "Remember approval").check();
  await save(app);
  await expect(field(app, "Maximum delay (ms)")).toHaveValue("1500");
  expect(JSON.parse(await admin("GET", "tools/get_order")).controls).toEqual({
    approval: "user",
    remember_approval: true,
    retry: { count: 2, max_delay: "1.5s" },
  });

  await button(app, "Run test").click();
  await button(app, "Approve").click();
  await expect(figure(app, "Result").locator("pre")).toHaveText(
    JSON.stringify({ customer: { email: "[email]" }, lines: [{ sku: "MUG" }] }, null, 2),
  );
});

test("a list is written in the chosen style, and rules are tried before the first save", async ({ app, shop }) => {
  await app.goto("/tools/new/http");
  await field(app, "Name").fill("find_mugs");
  await field(app, "URL").fill(`${shop.url}/mugs`);
  await button(app, "Add parameter").click();
  await field(field(app, "parameter 1"), "Name").fill("size");
  await field(field(app, "Input size"), "Type").selectOption("array");
  await field(app, "Written as").selectOption("pipe_delimited");
  await tab(app, "Controls").click();
  await app.getByText("Try it out").click();
  await button(app, "Try rules").click();
  await expect(app.getByRole("alert")).toContainText(/would be refused.*size/s);
  await button(app, "Create tool").click();
  await expect(app).toHaveURL(/find_mugs/);
  await field(field(app, "Test").first(), "size").fill('["S", "M"]');
  await button(app, "Run test").click();
  await expect.poll(() => shop.received).toMatchObject([{ url: "/mugs?size=S%7CM" }]);
});

test("a webhook tool posts a signed event", async ({ app, shop }) => {
  await app.goto("/tools/new/webhook");
  await field(app, "Name").fill("notify");
  await field(app, "URL").fill(`${shop.url}/leads`);
  await button(app, "Generate a secret").click();
  await field(app, "New input").fill("email");
  await button(app, "Add input").click();
  await button(app, "Create tool").click();
  await expect(app).toHaveURL(/notify/);
  await field(app, "email").fill("lead@example.com");
  await button(app, "Run test").click();
  await button(app, "Send request").click();
  await expect(figure(app, "Result")).toBeVisible();
  expect(shop.received).toMatchObject([
    {
      body: expect.stringContaining('"data":{"email":"lead@example.com"}'),
      headers: { "webhook-signature": expect.any(String) },
    },
  ]);
});

test("a read that is changed to DELETE does not stay a safe read", async ({ app, admin }) => {
  await app.goto("/tools/get_order");
  await field(app, "Method").selectOption("DELETE");
  await save(app);
  expect(JSON.parse(await admin("GET", "tools/get_order")).safety).toBe("destructive");
});

test("a tool is renamed and deleted", async ({ app, admin }) => {
  await app.goto("/tools/get_order?tab=context");
  await field(app, "Name").fill("find_order");
  await save(app);
  await expect(app).toHaveURL(/tools\/find_order/);
  await button(app, "YAML").click();
  await expect(app.getByRole("dialog")).toContainText("name: find_order");
  await app.keyboard.press("Escape");
  await expect(button(app, "YAML")).toBeFocused();
  await button(app, "Delete tool").click();
  await expect(app.getByRole("dialog")).toContainText("leaves the organisation, and with it 1 agent: support");
  await button(app, "Delete").click();
  await expect(app.getByRole("row")).toHaveCount(2);
  expect(await admin("GET", "agents/support")).not.toContain("find_order");
});

test("each embedding provider is shown as embedded or failed", async ({ app, admin, model }) => {
  for (const name of ["sound", "broken"]) {
    await admin("POST", "providers", {
      name,
      type: "openai_compatible",
      base_url: `${model.url}/v1`,
      embedding_model: name,
    });
  }
  await app.goto("/tools/get_order?tab=context");
  const embeddings = app.getByRole("region", { name: "Embeddings" });
  await expect(embeddings).toContainText(/brokenFailed.*no such model.*soundEmbedded/);
  const asked = model.received.length;
  await button(embeddings, "Re-embed").click();
  await expect.poll(() => model.received.length).toBeGreaterThan(asked);
});

test("hostile text stays text", async ({ app, admin, shop }) => {
  await admin("PUT", "tools/get_order", {
    description: hostile,
    http: { url: `${shop.url}/hostile/{order_id}` },
    widget: { status: hostile },
  });
  const expectText = async (role: "main" | "log") => {
    await expect(app.getByRole(role)).toContainText("<script>document.title=1</script>");
    await expect(app.getByRole("main").locator("img[src], script")).toHaveCount(0);
  };
  await app.goto("/tools");
  await expectText("main");
  await app.goto("/agents/support/chat");
  await say(app, `Where is order A1? ${hostile}`);
  await expect(app.getByRole("log")).toContainText("The shop says");
  await expectText("log");
  await link(app, "Timeline").click();
  await expectText("main");
  await expect(app).toHaveTitle("get_order · Toolcrib");
});

test("5,000 tools are searched, paged and attached a toolbox at a time", async ({ app, admin, shop }) => {
  const tools = Array.from({ length: 5000 }, (_, i) => ({
    name: `report_${i}`,
    description: `Reads report number ${i}.`,
    toolbox: `shelf_${i % 5}`,
    http: { url: `${shop.url}/${i}` },
  }));
  await admin("POST", "apply", { version: 1, tools });
  await app.goto("/tools");
  await expect(app.getByText("1–50 of 5,002")).toBeVisible();
  await expect(app.getByRole("row")).toHaveCount(51);
  await field(app, "Toolbox").selectOption("shelf_1");
  await expect(app.getByText("1,000 tools")).toBeVisible();
  await field(app, "Search tools").pressSequentially("number 4321");
  await expect(app.getByRole("row")).toHaveText([/Tool/, /report_4321/]);

  await app.keyboard.press("ControlOrMeta+k");
  await app.keyboard.type("support");
  await expect(app.getByRole("option", { name: "support" })).toBeVisible();
  await app.keyboard.press("Enter");
  await button(app, "Add tool").click();
  await choice(app, "Add tools").click();
  await field(app, "shelf_2").check();
  await button(app, "Tools in shelf_3").click();
  await field(app, "report_1003").check();
  await button(app, "Add 1,001 tools").click();
  await expect(app.getByText("1,003 custom tools")).toBeVisible();
});
