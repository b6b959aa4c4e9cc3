// biome-ignore-all lint/suspicious/noThenProperty: it is the API's name for a rule's effect
import type { Page } from "@playwright/test";
import { type Admin, button, expect, field, figure, inspect, link, save, tab, test } from "./fixtures";
import { listen } from "./standIns";

test.beforeEach(({ seeded: _ }) => {});

const row = (page: Page, name: string) => page.getByRole("group", { name, exact: true });

const refund = async (admin: Admin, amount: number, more?: object) =>
  JSON.parse(
    await admin("POST", "agents/support/calls", {
      tool: "refund_order",
      arguments: { order_id: "A1", amount },
      user: { id: "ann" },
      ...more,
    }),
  );

async function change(admin: Admin, path: string, fields: object) {
  await admin("PUT", path, { ...JSON.parse(await admin("GET", path)), ...fields });
}

test("a fact and its rule are completed, checked, tried, and shown to the approver", async ({
  app,
  admin,
  refusals,
}) => {
  refusals.push(422);
  await admin("POST", "tools/get_order/test", { arguments: { order_id: "A1" } });
  await app.goto("/tools/refund_order?tab=controls");
  await button(app, "Add fact").click();
  await field(app, "Fact name").fill("order");
  await field(app, "Comes from").selectOption("get_order");
  await field(row(app, "fact 1"), "order_id").pressSequentially("args.o");
  await app.getByRole("option", { name: "order_id" }).click();
  await button(app, "Add rule").click();
  const when = field(row(app, "rule 2"), "When");
  await when.fill('facts.ordr.status == "shipped"');
  await expect(when.locator(".cm-lintRange-error")).toHaveText("ordr");
  await when.fill("facts.order.");
  await when.press("Control+Space");
  await expect(app.getByRole("listbox").getByRole("option")).toHaveText(["customer", "id", "lines", "status"]);
  await when.fill('facts.order.status == "shipped"');
  await field(row(app, "rule 2"), "Rule name").fill("on_its_way");
  await field(app, "Fact name").fill("sale");
  await expect(when).toHaveText('facts.sale.status == "shipped"');

  await app.getByText("Try it out").click();
  const trial = app.locator("details", { hasText: "Try it out" });
  await field(trial, "order_id").fill("A1");
  await field(trial, "amount").fill("5");
  await button(app, "Try rules").click();
  await expect(trial).toContainText("The call would wait for staff approval");
  await expect(figure(trial, "facts.sale")).toContainText('"status": "shipped"');
  await inspect(app, "tried");
  await save(app);

  await refund(admin, 5);
  await link(app, "Approvals").click();
  await expect(field(app, "Values that the rules used")).toContainText(/facts.sale.status.*"shipped"/);
  await inspect(app, "approval");
  await button(app, "Approve").click();
  await link(app, "refund_order").click();
  await expect(figure(app, "facts.sale")).toContainText("gold");
  await expect(figure(app, "Result")).toContainText("accepted");
  await inspect(app, "call");
  await refund(admin, 60, { arguments: {} });
  await link(field(app, "Rules that matched"), "on_its_way").click();
  await expect(field(app, "Rule")).toHaveValue("on_its_way");
  await expect(link(app, "refund_order")).toHaveCount(1);
});

test("labels on a tool, and an agent's rules, decide its calls", async ({ app, admin, refusals }) => {
  refusals.push(422);
  await app.goto("/tools/get_order?tab=context");
  await expect(app.getByText("They follow from the tool: private.")).toBeVisible();
  await field(app, "Choose the labels myself").check();
  await field(app, "Labels of a result").fill("untrusted");
  await save(app);
  await app.goto("/agents/support/rules");
  await field(app, "Deny").check();
  await button(app, "Add rule").click();
  await field(app, "When").fill("channel ==");
  await expect(field(app, "When")).toHaveAttribute("aria-invalid", "true");
  await field(app, "When").fill('tool.name == "refund_order"');
  await field(app, "Rule name").fill("any_refund");
  await field(app, "Enforce").uncheck();
  await save(app);

  expect((await refund(admin, 5)).status).toBe("succeeded");
  await refund(admin, 5, { conversation: "c", tool: "get_order", arguments: { order_id: "A1" } });
  const denied = await refund(admin, 5, { conversation: "c" });
  expect(denied.status).toBe("failed");
  await app.reload();
  await expect(row(app, "rule 1")).toContainText("Matched 2 calls in the last 30 days, 2 while only watching");
  await inspect(app, "agent-rules");
  await app.goto(`/calls/${denied.id}`);
  await expect(app.getByRole("region", { name: "Rules and facts" })).toContainText(/untrusted.*get_order.*Watching/);
});

test("a change is replayed, held against a saved test, and rolled back", async ({ app, admin, shop }) => {
  const [small] = [await refund(admin, 30), await refund(admin, 10), await refund(admin, 60)];
  await app.goto(`/calls/${small.id}`);
  await button(app, "Save as test").click();
  await field(app, "Name").fill("thirty_passes");
  await expect(figure(app, "The test")).toContainText('"expect": "allow"');
  await button(app, "Save test").click();
  await expect(app.getByRole("row", { name: "thirty_passes" })).toContainText("Passed");
  await expect(app.getByRole("table", { name: "Rules that no test fires" })).toContainText("args.amount > 50");
  await inspect(app, "tests");

  await link(app, "refund_order").click();
  await field(app, "When").fill("args.amount > 20");
  await button(app, "Replay").click();
  const replay = app.getByRole("region", { name: "Replay" });
  await expect(replay).toContainText(/1\s*of 3 calls.*1 asked about/);
  await expect(field(replay, "Calls that would change").getByRole("link")).toHaveAttribute(
    "href",
    `/calls/${small.id}`,
  );
  await inspect(app, "replay");

  const question = app.getByRole("dialog", { name: "Before this is saved" });
  await button(app, "Save").click();
  await expect(field(question, "thirty_passes")).toContainText(/Expected\s*Allow\s*Got\s*Ask staff/);
  await expect(question).not.toContainText("withdraws");
  await inspect(app, "breaks");
  await button(question, "Go back").click();
  expect(await admin("GET", "tools/refund_order")).not.toContain('20"');
  await tab(app, "Input").click();
  await field(app, "URL").fill(`${shop.url}/v2/{order_id}/refunds`);
  await button(app, "Save").click();
  await expect(question).toContainText("It withdraws 1 waiting approval");
  await button(question, "Go ahead anyway").click();
  await expect(button(app, "Save")).toBeHidden();
  expect(await admin("GET", "test_results")).toContain('"failed":1');

  await button(app, "Versions").click();
  await button(app, "Restore version 1").click();
  await expect(app.getByRole("dialog", { name: "Restore version 1?" })).toContainText("v2");
  await inspect(app, "restore");
  await button(app, "Restore").click();
  await expect(button(app, "Restore version 2")).toBeVisible();
  await button(app, "Close").click();
  await expect(field(app, "URL")).toHaveValue(`${shop.url}/orders/{order_id}/refunds`);

  await link(app, "Tests").click();
  await button(app, "New test").click();
  await field(app, "Name").fill("large_waits");
  await field(app, "Tool").selectOption("refund_order");
  await field(app, "order_id").fill("A1");
  await field(app, "amount").fill("51");
  await field(app, "Expected decision").selectOption("Ask staff");
  await inspect(app, "new-test");
  await save(app);
  await expect(app.getByText("2 passed, 0 failed")).toBeVisible();
});

test("a write that got no answer waits in a queue until staff say what happened", async ({ app, admin }) => {
  const silent = await listen((_, response) => response.destroy());
  await change(admin, "tools/refund_order", { http: { method: "POST", url: `${silent.url}/{order_id}` } });
  const { id } = await refund(admin, 5);
  silent.stop();
  await app.goto("/");
  await link(app, "1 write with an unknown outcome").click();
  await field(app, "It did not happen").check();
  await field(app, "Note").fill("Not in the ledger");
  await inspect(app, "unknown");
  await button(app, "Record").click();
  await expect(app.getByRole("article")).toContainText("Recorded by owner@example.com");
  expect(JSON.parse(await admin("GET", `calls/${id}`)).resolution).toMatchObject({ outcome: "did_not_happen" });
  await link(app, "Overview").click();
  await expect(link(app, "refund_order")).toBeVisible();
  await expect(app.getByText("with an unknown outcome")).toBeHidden();
});

test("an agent's entry gets its own rule and a narrower result, and is tested in its drawer", async ({
  app,
  admin,
  refusals,
}) => {
  refusals.push(422); // the rule may be checked while it is still empty
  const drawer = app.getByRole("dialog", { name: "Configure get_order" });
  await app.goto("/agents/support");
  await button(app.getByRole("row", { name: "get_order" }), "Configure").click();
  await expect(drawer.getByRole("tab")).toHaveText(["Input", "Controls", "Context", "Test"]);
  await tab(drawer, "Controls").click();
  await button(drawer, "Add rule").click();
  await field(drawer, "When").fill('args.order_id == "B2"');
  await field(drawer, "Then").selectOption("Deny");
  await drawer.getByText("Try it out").click();
  await field(drawer, "order_id").first().fill("B2");
  await button(drawer, "Try rules").click();
  await expect(drawer).toContainText(/would be refused.*on the agent's entry/);
  await inspect(app, "entry-controls");

  await app.keyboard.press("Escape");
  await button(app.getByRole("dialog", { name: "Close without saving?" }), "Cancel").click();
  await tab(drawer, "Context").click();
  await field(drawer, "Send partial response").check();
  await field(drawer, "Fields to send").fill("customer");
  await field(drawer, "Email").check();
  await inspect(app, "entry-context");
  await tab(drawer, "Test").click();
  await field(drawer, "order_id").fill("A1");
  await button(drawer, "Run test").click();
  await expect(figure(drawer, "Result")).toContainText("[email]");
  await expect(figure(drawer, "Result")).not.toContainText("shipped");
  await inspect(app, "entry-test");
  await button(drawer, "Done").click();
  expect(await admin("POST", "tools/get_order/test", { arguments: { order_id: "B2" } })).toMatch(/shipped.*ada@/);
});
