import { withStepReadAs } from "../dashboard/src/workflows/stepNames";
import { button, expect, field, figure, inspect, link, owner, save, say, test } from "./fixtures";

const refunding = {
  name: "refunding",
  steps: [
    { name: "order", tool: "get_order", inputs: { order_id: '"A1"' } },
    {
      name: "refund",
      tool: "refund_order",
      when: 'steps.order.status == "shipped"',
      inputs: { order_id: '"A1"', amount: "60" },
    },
  ],
  output: "steps.order.status",
};

test("Enter in a search only filters, and Back keeps an import's choices", async ({ app, admin, shop }) => {
  const paths = { "/a": { get: { responses: {} } }, "/b": { delete: { responses: {} } } };
  const spec = { openapi: "3.0.3", info: { title: "Depot", version: "1" }, servers: [{ url: shop.url }], paths };
  await app.goto("/imports");
  await app
    .getByRole("button", { name: /^Import/ })
    .first()
    .click();
  await field(app, "Spec file").setInputFiles({
    name: "a.json",
    mimeType: "application/json",
    buffer: Buffer.from(JSON.stringify(spec)),
  });
  await button(app, "Preview").click();
  await field(app, "DELETE /b").uncheck();
  await field(app, "Name").fill("mine");
  await field(app, "Path").press("Enter");
  await button(app, "Back").click();
  await button(app, "Preview").click();
  await expect(field(app, "DELETE /b")).not.toBeChecked();
  await expect(field(app, "Name")).toHaveValue("mine");
  expect(JSON.parse(await admin("GET", "tools")).items).toEqual([]);
});

test("an input has one Required switch, and follows its parameter", async ({ app, admin, shop }) => {
  const properties = {
    q: { type: "string", description: "Words" },
    page: { type: "integer" },
    sort: { type: "string" },
  };
  await admin("PUT", "tools/find", {
    http: { url: shop.url, query: [{ name: "q" }, { name: "page", required: true }, { name: "sort" }] },
    input_schema: { type: "object", properties, required: ["q", "page", "sort"] },
  });
  await app.goto("/tools/find");
  await expect(field(app, "Required")).toHaveCount(3);
  await field(app.getByRole("group", { name: "Input page" }), "Required").uncheck();
  const name = field(app.getByRole("group", { name: "parameter 1" }), "Name");
  await name.clear();
  await name.pressSequentially("text");
  await button(app, "Remove parameter 3").click();
  await save(app);
  await inspect(app, "parameters");
  const { input_schema } = JSON.parse(await admin("GET", "tools/find/details"));
  expect(input_schema.properties).toEqual({ text: properties.q, page: properties.page });
  expect(input_schema.required).toEqual(["text"]);
});

test("a renamed tool runs, and mistakes in its fields and rules show", async ({ app, seeded: _ }) => {
  await app.goto("/tools/get_order?tab=context");
  await field(app, "Name").fill("find_order");
  const panel = app.getByRole("complementary", { name: "Test" });
  await field(panel, "order_id").fill("A1");
  await button(app, "Run test").click();
  await expect(app).toHaveURL(/find_order/);
  await expect(figure(panel, "Result")).toContainText("shipped");
  await field(app, "Send partial response").check();
  await field(app, "Fields to send").fill("status\nline.sku");
  await expect(app.getByText("No recent test's result has line.sku.")).toBeVisible();
  await button(app, "Discard").click();

  await app.goto("/tools/refund_order?tab=controls");
  await app.getByText("Try it out").click();
  await field(app, "order_id").first().fill("A1");
  await field(app, "amount").first().fill("60");
  await button(app, "Try rules").click();
  await expect(app.getByText("The call would wait")).toBeVisible();
  await app.getByRole("group", { name: "rule 1" }).getByRole("textbox").first().fill("args.amount > 90");
  await expect(app.getByText("The call would wait")).toBeHidden();
});

test("expressions follow a renamed step, and a renamed workflow runs", async ({ app, admin, refusals, seeded: _ }) => {
  const output = `[steps.a, steps.?a, steps["a"], "a" in steps, steps.ab, args.steps.a, "steps.a"]`;
  expect(withStepReadAs({ name: "w", steps: [], output }, "a", "b").output).toBe(
    `[steps.b, steps.?b, steps["b"], "b" in steps, steps.ab, args.steps.a, "steps.a"]`,
  );
  refusals.push(422);
  await admin("POST", "workflows", refunding);
  await app.goto("/workflows/refunding");
  await field(app, "Step name").first().clear();
  await field(app, "Step name").first().pressSequentially("refundable");
  await expect(field(app, "Output expression")).toHaveText("steps.refundable.status");
  await field(app, "Only when").first().fill("nonsense(");
  await button(app, "Save").click();
  await expect(app.getByRole("region", { name: "Unsaved changes" })).toContainText("Step 1, only when:");
  await field(app, "Only when").first().clear();
  await field(app, "Name").fill("renamed");
  await button(app, "Run").click();
  await button(app, "Run workflow").click();
  await expect(figure(app, "What will run")).toContainText("60");
});

test("the test chat outlasts a reload, with one card for a workflow's step", async ({
  app,
  admin,
  shop,
  seeded: _,
}) => {
  await admin("PUT", "tools/pay", {
    http: { method: "POST", url: `${shop.url}/refunds` },
    controls: { approval: "staff" },
  });
  const input_schema = { type: "object", additionalProperties: true };
  await admin("POST", "workflows", { name: "paying", input_schema, steps: [{ name: "pay", tool: "pay" }] });
  await admin("PUT", "agents/support", { model: { provider: "local", name: "small" } });
  await admin("DELETE", "tools/refund_order");
  await admin("POST", "tools", { name: "refund_order", workflow: { name: "paying" } });
  await admin("PUT", "agents/support", { model: { provider: "local", name: "small" }, tools: ["refund_order"] });
  await app.goto("/agents/support/chat");
  await app.getByText("Act as a user").click();
  await field(app, "User ID").fill("ann");
  await say(app, "**Hello**");
  const log = app.getByRole("log");
  await expect(log.locator(".reply strong")).toHaveText("Hello");
  await say(app, "Refund 60 of order A1");
  await expect(log.getByRole("article")).toHaveCount(1);

  await app.getByRole("link", { name: "Approvals" }).click();
  await app.getByRole("link", { name: /^Test chat/ }).click();
  await expect(app.getByRole("region", { name: "Conversation" })).toContainText("Refund 60");
  await field(app, "User ID").fill("bob");
  await expect(app.getByText("No conversations match")).toBeVisible();

  await app.goto("/agents/support/chat");
  await expect(app.getByText("Act as a user")).toContainText("ann");
  await expect(log).toContainText("You said: Hello");
  await button(log, "Deny").waitFor();
  await app.screenshot({ path: test.info().outputPath("chat.png") });
  await button(log, "Deny").click();
  await expect(log.getByRole("article")).toHaveCount(0);
  await expect(log.locator(".activity .pill")).toHaveText("APPROVAL_DENIED");
});

test("a connection says what a change does, and merges someone else's", async ({ app, admin, shop, refusals }) => {
  refusals.push(412);
  const auth = { type: "oauth2", authorize_url: `${shop.url}/a`, token_url: `${shop.url}/t`, client_id: "c" };
  const connection = { hosts: [shop.url], auth };
  await admin("PUT", "connections/crm", { ...connection, description: "Reads the old notes.\nNever writes." });
  await app.goto("/connections");
  await app.getByRole("button", { name: /^Edit/ }).click();
  await field(app, "Hosts").fill(`${shop.url}\napi.example.com`);
  await expect(app.getByText("Saving signs everyone out")).toBeVisible();
  await admin("PUT", "connections/crm", { ...connection, description: "Reads the new notes.\nNever writes." });
  await button(app, "Save anyway").click();
  await expect(app.locator("mark")).toHaveText(["old", "new"]);
  await expect(app.locator("ins")).not.toContainText("\\n");
  await inspect(app, "conflict");
  await app.screenshot({ path: test.info().outputPath("conflict.png") });
  await button(app, "Keep my changes on top").click();
  await button(app, "Save anyway").click();
  await expect(app.getByRole("dialog")).toHaveCount(0);
  expect(await admin("GET", "connections/crm")).toMatch(/new notes.*api.example.com/);
});

test("one's own role changes only when confirmed, and a removed member is told", async ({ app, admin, refusals }) => {
  refusals.push(401, 403);
  const { token } = JSON.parse(await admin("POST", "invitations", { email: "gone@example.com", role: "owner" }));
  await app.request.post("/api/v1/links/redeem", { data: { token, password: owner.password } });
  await app.goto("/settings/members");
  await field(app, "Role of gone@example.com").selectOption("viewer");
  await button(app.getByRole("dialog", { name: "Change your own role?" }), "Cancel").click();
  const [member] = JSON.parse(await admin("GET", "members")).items;
  expect(member.role).toBe("owner");

  await admin("DELETE", `members/${member.id}`);
  await app.reload();
  await field(app, "Email").fill(member.email);
  await field(app, "Password").fill(owner.password);
  await button(app, "Sign in").click();
  await expect(app.getByRole("alert")).toContainText("no longer a member");
});

test("Calls covers the period of the Overview's row", async ({ app, admin, seeded: _ }) => {
  await admin("POST", "agents/support/calls", { tool: "get_order", arguments: { order_id: "A1" } });
  const since = async (pattern: RegExp) => new URL((await app.waitForRequest(pattern)).url()).searchParams.get("since");
  const [overview] = await Promise.all([since(/usage\?by=tool/), app.goto("/?period=7d")]);
  const [calls] = await Promise.all([since(/v1\/calls\?.*since/), link(app, "get_order").click()]);
  expect(calls).toBe(overview);
  await field(app, "Tool name").fill("refund");
  await expect(app.getByText("No calls match")).toBeVisible();
  await field(app, "Tool name").fill("ORD");
  await expect(link(app, "get_order")).toBeVisible();
});

test("a header is made a secret, and kept by the next save", async ({ app, admin, shop, seeded: _ }) => {
  await app.goto("/tools/get_order");
  await button(app, "Add header").click();
  const header = app.getByRole("group", { name: "header 1" });
  await field(header, "Name").fill("X-Tenant");
  await field(header, "Secret").check();
  await field(header, "Value").fill("planted-value");
  await expect(field(header, "Value")).toHaveAttribute("type", "password");
  await save(app);
  await expect(field(header, "Value")).toHaveValue("");
  await app.screenshot({ path: test.info().outputPath("secret.png") });
  await field(app, "URL").fill(`${shop.url}/v2/{order_id}`);
  await save(app);
  expect(await admin("GET", "tools/get_order")).not.toContain("planted");
  await admin("POST", "agents/support/calls", { tool: "get_order", arguments: { order_id: "A1" } });
  expect(shop.received).toMatchObject([{ url: "/v2/A1", headers: { "x-tenant": "planted-value" } }]);
});

test("an app names its user pool", async ({ app, admin, seeded: _ }) => {
  await admin("POST", "apps", { name: "site", agent: "support" });
  await app.goto("/apps/site?tab=settings");
  await field(app, "User pool").fill("customers");
  await expect(app.getByText("become other people")).toBeVisible();
  await save(app);
  expect(JSON.parse(await admin("GET", "apps/site")).user_pool).toBe("customers");
});

test("a server's users share its session only when that is switched on", async ({ app, admin, shop, refusals }) => {
  refusals.push(409, 422, 503);
  await app.goto("/servers");
  await button(app, "Add server").first().click();
  await field(app, "Name").fill("docs");
  await field(app, "Address").fill(shop.url);
  await field(app, "All users share one session").check();
  await button(app, "Save").click();
  await expect(app).toHaveURL(/servers\/docs/);
  expect(JSON.parse(await admin("GET", "mcp_servers/docs")).shared).toBe(true);
});
