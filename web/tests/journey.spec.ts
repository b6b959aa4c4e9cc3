import { button, choice, expect, expectAccessible, field, figure, link, owner, save, say, tab, test } from "./fixtures";

test("from the first start to a tool, an agent, a chat, an approval and its trace", async ({
  page,
  server,
  shop,
  model,
}) => {
  const dialog = page.getByRole("dialog");
  const go = (name: string) => page.getByRole("navigation", { name: "Main" }).getByRole("link", { name }).click();

  await test.step("the printed link creates the owner", async () => {
    await page.goto(server.link);
    await field(page, "Email").fill(owner.email);
    await field(page, "Password").fill(owner.password);
    await expectAccessible(page);
    await button(page, "Create account").click();
    await expect(page.getByRole("heading", { name: "Get started" })).toBeVisible();
    await expectAccessible(page);
  });

  await test.step("placeholders become a new tool's inputs", async () => {
    await go("Tools");
    await button(page, "New tool").click();
    await expect(dialog.getByRole("link")).toHaveCount(9);
    await dialog.getByRole("link", { name: "HTTP API" }).click();
    await field(page, "Name").fill("refund_order");
    await field(page, "Description").fill("Refunds part of one order of the signed-in customer.");
    await field(page, "Method").selectOption("POST");
    await field(page, "URL").fill(`${shop.url}/customers/{{auth.user_id}}/orders/{order_id}/refunds`);
    await field(page, "Body").fill('{"amount": "{amount}"}');
    await expect(field(page, "Input order_id")).toBeVisible();
    await field(field(page, "Input amount"), "Type").selectOption("number");
    await field(page, "Auth type").selectOption("bearer");
    await field(page, "Token").fill("shop-secret");
    await button(page, "Create tool").click();
    await expect(page).toHaveURL(/tools\/refund_order/);
  });

  await test.step("a test asks before it writes", async () => {
    await field(page, "order_id").fill("A1");
    await field(page, "amount").fill("5");
    await field(page, "User ID").fill("c1");
    await button(page, "Run test").click();
    await expect(figure(dialog, "Request")).toContainText("Authorization: Bearer [secret]");
    expect(shop.received).toEqual([]);
    await button(dialog, "Send request").click();
    await expect(figure(page, "Result")).toContainText("accepted");
    expect(shop.received).toMatchObject([
      {
        url: "/customers/c1/orders/A1/refunds",
        body: '{"amount":5}',
        headers: { authorization: "Bearer shop-secret" },
      },
    ]);
    await expectAccessible(page);
  });

  await test.step("a rule is tried out and saved", async () => {
    const governance = page.getByRole("region", { name: "Governance" });
    await tab(page, "Controls").click();
    await button(page, "Add rule").click();
    await field(page, "When").fill("args.amount >");
    await expect(field(page, "When")).toHaveAttribute("aria-invalid", "true");
    await field(page, "When").fill("args.amount > 50");
    await field(page, "Reason").fill("Large refund");
    await governance.getByText("Try it out").click();
    await field(governance, "order_id").fill("A1");
    await field(governance, "amount").fill("80");
    await governance.getByText("Act as a user").click();
    await field(governance, "User ID").fill("c1");
    await button(page, "Try rules").click();
    await expect(governance).toContainText("The call would wait for staff approval.");
    await expectAccessible(page);
    await save(page);
  });

  await test.step("a provider is added and tested", async () => {
    await go("Settings");
    await button(page, "Add provider").click();
    await field(dialog, "Name").fill("local");
    await field(dialog, "Type").selectOption("openai_compatible");
    await field(dialog, "Base URL").fill(`${model.url}/v1`);
    await save(page);
    await button(page, "Test connection").click();
    await field(dialog, "Model name").fill("small");
    await button(dialog, "Test connection").click();
    await expect(dialog).toContainText("Model answered in");
    await page.keyboard.press("Escape");
  });

  await test.step("a new agent gets the tool", async () => {
    await go("Agents");
    await button(page, "New agent").click();
    await field(dialog, "Name").fill("support");
    await field(dialog, "Provider").selectOption("local");
    await field(dialog, "Model name").fill("small");
    await button(dialog, "Create agent").click();
    await expect(link(page, "Capabilities")).toBeVisible();
    await button(page, "Add tool").click();
    await choice(page, "Add tools").click();
    await field(dialog, "refund_order").check();
    await expectAccessible(page);
    await button(dialog, "Add 1 tool").click();
    await expect(page.getByRole("row", { name: "refund_order" })).toContainText("Bearer token");
  });

  await test.step("the chat pauses for an approval, and goes on by itself", async () => {
    const messages = page.getByRole("log");
    await tab(page, "Test chat").click();
    await page.getByText("Act as a user").click();
    await field(page, "User ID").fill("c2");
    await say(page, "Please refund 80 of order B7");
    await expect(figure(messages, "What will run")).toContainText("amount: 80");
    await expect(messages).toContainText("Handling your request...");
    expect(shop.received).toHaveLength(1);
    await expectAccessible(page);
    await button(messages, "Approve").click();
    await expect(messages).toContainText("Your refund is on its way.");
    expect(shop.received.slice(1)).toMatchObject([{ url: "/customers/c2/orders/B7/refunds", body: '{"amount":80}' }]);
  });

  await test.step("the trace, the timeline and the Inbox tell what happened", async () => {
    const trace = page.getByRole("complementary", { name: "Trace" });
    await expect(trace).toContainText("Step 2");
    await expect(trace).toContainText("312 in, 24 out");
    await link(trace, "Timeline").click();
    await expect(field(page, "Stages")).toContainText(`staff approval approved by ${owner.email}`);
    await expectAccessible(page);
    await link(page, "Trace of its run").click();
    await link(page.getByRole("main"), "Inbox").click();
    await expect(figure(page, "Input")).toContainText('"amount": 80');
    await expect(figure(page, "Output")).toContainText("accepted");
    await go("Overview");
    await expect(page.getByRole("region", { name: "Calls", exact: true })).toContainText("Calls2");
  });
});
