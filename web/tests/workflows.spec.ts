import type { ServerResponse } from "node:http";
import type { Page } from "@playwright/test";
import { button, expect, field, figure, inspect, link, save, tab, test } from "./fixtures";
import { bigId, listen } from "./standIns";

const step = (page: Page, number: number) => page.getByRole("region", { name: new RegExp(`^Step ${number}: `) });
const ran = (page: Page, name: string) => page.getByRole("listitem", { name: `Step ${name}`, exact: true });

const returnOrder = {
  name: "return_order",
  input_schema: { type: "object", properties: { order_id: { type: "string" } }, required: ["order_id"] },
  steps: [
    { name: "order", tool: "get_order", inputs: { order_id: "args.order_id" } },
    { name: "refund", tool: "refund_order", inputs: { order_id: "args.order_id", amount: "60" } },
  ],
};

test("a workflow is built as a list, pauses for staff, and finishes after a restart", async ({
  app,
  server,
  shop,
  refusals,
  seeded: _,
}) => {
  refusals.push(422);
  await app.goto("/workflows");
  await link(app, "New workflow").click();
  await field(app, "Name").fill("return_order");
  await field(app, "New input").fill("order_id");
  await button(app, "Add input").click();
  for (const [index, [name, tool]] of Object.entries({ refund: "refund_order", order: "get_order" }).entries()) {
    await button(app, "Add tool step").click();
    await field(step(app, index + 1), "Step name").fill(name);
    await field(step(app, index + 1), "Tool").selectOption(tool);
    await field(step(app, index + 1), "order_id").fill("args.order_id");
  }
  await field(step(app, 1), "amount").fill("60");
  await field(step(app, 1), "Only when").fill('steps.order.status == "shipped"');
  await field(app, "Output expression").fill('{"order": steps.order.id, "refunded": has(steps.refund)}');

  await button(app, "Create workflow").click();
  await expect(step(app, 1).getByRole("alert")).toContainText("order");
  await inspect(app, "refused");
  await button(step(app, 1), "Move down").click();
  await expect(field(step(app, 2), "amount")).toHaveText("60");
  await button(app, "Create workflow").click();
  await expect(app).toHaveURL(/workflows\/return_order/);

  const panel = app.getByRole("complementary", { name: "Run" });
  await field(panel, "order_id").fill("A1");
  await button(panel, "Run").click();
  await expect(app.getByRole("dialog")).toContainText("refund_order");
  await button(app, "Run workflow").click();
  await expect(ran(app, "order")).toContainText("Succeeded");
  await expect(figure(app, "What will run")).toContainText("60");
  await inspect(app, "paused");

  const record = await link(panel, "Timeline").getAttribute("href");
  await app.goto("about:blank");
  await server.restart();
  await app.goto(record ?? "");
  await button(app, "Approve").click();
  await expect(figure(app, "Result")).toContainText(`"order": ${bigId}`);
  await expect(ran(app, "refund")).toContainText("Succeeded");
  expect(shop.received.map(({ url }) => url)).toEqual(["/orders/A1", "/orders/A1/refunds"]);
});

test("a model step has its own tools, and traces nest", async ({ app, admin, seeded: _ }) => {
  const lookUp = { ...returnOrder, name: "look_up", steps: returnOrder.steps.slice(0, 1) };
  await admin("POST", "apply", {
    workflows: [lookUp, { name: "outer", steps: [{ name: "inner", tool: "look_up", inputs: { order_id: '"A1"' } }] }],
    tools: [{ name: "look_up", type: "workflow" }],
  });
  await app.goto("/workflows/outer");
  await button(app, "Add model step").click();
  const judge = step(app, 2);
  await field(judge, "Step name").fill("judge");
  await field(judge, "Prompt").fill("Say how the order stands.");
  await field(judge, "Provider").selectOption("local");
  await field(judge, "Model name").fill("small");
  await field(judge, "New value").fill("question");
  await button(judge, "Add value").click();
  await field(judge, "question").fill('"Where is order B2?"');
  await button(judge, "Add tools").click();
  await field(app.getByRole("dialog"), "get_order").check();
  await button(app, "Add 1 tool").click();
  await button(judge, "Configure").click();
  await field(app, "Pinned").check();
  await button(app, "Done").click();
  await field(judge, "Hybrid").check();
  await field(judge, "Most tools to bind").fill("5");
  await inspect(app, "model-step");

  await button(app, "Run").click();
  await expect(figure(app, "Result")).toContainText("The shop says");
  expect(JSON.parse(await admin("GET", "workflows/outer")).steps[1].toolbox).toMatchObject({
    tools: [{ name: "get_order", pinned: true }],
    selection: { mode: "hybrid", max_tools: 5 },
  });

  await link(app, "Timeline").click();
  await expect(app.getByRole("list", { name: "Steps that ran" }).getByRole("listitem")).toHaveText([/inner/, /judge/]);
  await ran(app, "inner").locator("summary").click();
  await ran(app, "order").locator("summary").click();
  await expect(figure(ran(app, "order"), "Result")).toContainText(bigId);
  await ran(app, "judge").locator("summary").click();
  await expect(figure(ran(app, "judge"), "Input")).toContainText("B2");
  await inspect(app, "nested");
  await link(ran(app, "order"), "Timeline").click();
  await link(app, "order").click();
  await expect(app.getByRole("heading", { level: 1 })).toHaveText("look_up");
});

test("a workflow becomes a tool as risky as its steps, and cannot call itself", async ({
  app,
  admin,
  refusals,
  seeded: _,
}) => {
  refusals.push(409, 422);
  await admin("POST", "workflows", returnOrder);
  await app.goto("/workflows");
  await inspect(app, "list");
  await link(app, "return_order").click();
  await link(app, "Make it a tool").click();
  await expect(app.getByRole("region", { name: "Inputs", exact: true })).toContainText("order_id");
  await button(app, "Create tool").click();
  await expect(app.locator(".page-title")).toContainText("Safe write");
  await field(app.getByRole("complementary"), "order_id").fill("missing");
  await button(app, "Run test").click();
  await button(app, "Send request").click();
  await expect(ran(app, "order")).toContainText("UPSTREAM_ERROR");
  await inspect(app, "tool");

  await link(app, "Edit its steps").click();
  await button(app, "Add tool step").click();
  await field(step(app, 3), "Tool").selectOption("return_order");
  await field(step(app, 3), "order_id").fill("args.order_id");
  await button(app, "Save").click();
  await expect(app.getByRole("region", { name: "Unsaved changes" })).toContainText(/itself|cycle/);
  await button(step(app, 3), "Remove step").click();
  await button(step(app, 2), "Remove step").click();
  await save(app);
  await app.goto("/tools/return_order");
  await expect(app.locator(".page-title")).toContainText("Safe read");
});

test("a loop, a requirement and an undo are built, and their runs are followed on the drawing", async ({
  app,
  admin,
  shop,
  seeded: _,
}) => {
  const drawn = (name: string) => field(app, `Drawn step ${name}`);
  let held: ServerResponse | undefined;
  const depot = await listen((_, response) => {
    held = response;
  });
  await admin("POST", "apply", {
    tools: [
      { name: "take_back", http: { method: "POST", url: `${shop.url}/back/{refund}` } },
      { name: "ask_page", event: {} },
      { name: "count", http: { url: depot.url } },
    ],
    workflows: [
      {
        name: "refunds",
        steps: [
          { name: "orders", value: '["A1", "B2"]' },
          { name: "stock", tool: "count" },
          { name: "never", tool: "get_order", when: "false", inputs: { order_id: '"A1"' } },
          { name: "paid", tool: "refund_order", inputs: { order_id: '"A1"', amount: "60" } },
          { name: "asked", tool: "ask_page" },
        ],
      },
    ],
  });
  await app.goto("/workflows/refunds");
  await step(app, 4).getByText("Repeat for a list").click();
  await field(step(app, 4), "For each").pressSequentially("steps.o");
  await app.getByRole("listbox").getByRole("option", { name: "orders" }).click();
  await field(step(app, 4), "At once").fill("2");
  await field(step(app, 4), "order_id").fill("item");
  await step(app, 4).locator("summary", { hasText: "Undo" }).click();
  await field(step(app, 4), "Undo with").selectOption("take_back");
  await field(step(app, 4), "refund").fill("result.refund");
  await button(app, "Add require step").click();
  await field(app, "Must hold").fill("steps.asked.sure");
  await field(app, "Reason").fill("The customer thought again");
  await field(step(app, 5), "Step name").fill("page");
  await expect(field(app, "Must hold")).toHaveText("steps.page.sure");
  await expect(drawn("paid")).toContainText(/Each of steps.orders, 2 at once.*Undo: take_back/);
  await inspect(app, "forms");

  await button(app, "Run").click();
  await button(app, "Run workflow").click();
  await expect(drawn("stock")).toContainText("Running");
  await expect(drawn("orders")).toContainText("Done");
  await expect(drawn("orders")).toBeInViewport();
  await expect.poll(() => held).toBeDefined();
  held?.end("{}");
  await expect(drawn("never")).toContainText("Skipped");
  await expect(drawn("paid")).toContainText(/Waiting.*0 of 2 done/);
  await button(app, "Approve").click();
  await expect(drawn("paid")).toContainText(/Waiting.*1 of 2 done/);
  await button(app, "Approve").click();
  await expect(drawn("paid")).toContainText("Done");
  await field(app, "Answer").fill('{"sure": false}');
  await button(app, "Send answer").click();
  await expect(figure(app, "Result")).toContainText("The customer thought again");
  expect(shop.received.filter(({ url }) => url === "/back/re_1")).toHaveLength(2);

  await button(app, "Hide run").click();
  await expect(drawn("paid")).not.toContainText("Undone");
  await tab(app, "Runs").click();
  await app.getByRole("table", { name: "Runs" }).getByRole("link").click();
  await app.reload();
  await expect(drawn("paid")).toContainText(/Undone.*2 of 2 done, 2 undone/);
  await expect(drawn("step")).toContainText("Failed");
  await inspect(app, "undone");
  depot.stop();
});
