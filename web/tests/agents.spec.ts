import { text } from "node:stream/consumers";
import { button, choice, expect, expectAccessible, field, link, save, say, tab, test } from "./fixtures";
import { bigId } from "./standIns";

test.beforeEach(({ seeded: _ }) => {});

test("an agent's tools are switched off, bound and deleted", async ({ app, admin, shop, refusals }) => {
  refusals.push(422);
  const dialog = app.getByRole("dialog");
  const row = (name: string) => app.getByRole("row", { name });
  await admin("POST", "tools", {
    name: "close_account",
    http: { method: "DELETE", url: `${shop.url}/me` },
    auth: { type: "end_user_token" },
  });
  await app.goto("/agents/support");
  await button(app, "Add tool").click();
  await choice(app, "Add tools").click();
  await field(dialog, "Not in a toolbox").check();
  await button(dialog, "Add 1 tool").click();
  await expect(app.getByRole("columnheader")).toHaveText(["Tool", "Description", "Connection", "Approval", "Actions"]);
  await expect(row("close_account")).toContainText("End userRequired");

  await row("get_order").getByRole("switch").uncheck();
  await expect(field(row("get_order"), "Off")).toBeVisible();
  await button(row("refund_order"), "Configure").click();
  await field(field(dialog, "Input amount"), "Filled by").selectOption("Bound to a value");
  await field(dialog, "Bound value").fill(bigId);
  await tab(dialog, "Controls").click();
  await button(dialog, "Add rule").click();
  await field(dialog, "When").fill("nonsense ==");
  await button(dialog, "Save").click();
  await expect(field(dialog, "When")).toHaveAttribute("aria-invalid", "true");
  await expectAccessible(app);
  await button(dialog, "Remove rule 1").click();
  await save(app);
  const stored = await admin("GET", "agents/support");
  expect(stored).toContain('{"name":"get_order","enabled":false}');
  expect(stored).toContain(`"inputs":{"amount":${bigId}}`);

  await button(row("get_order"), "Delete").click();
  await expect(dialog).toHaveAccessibleName("Delete Tool?");
  await expect(dialog).toContainText("Are you sure you want to delete the tool 'get_order'? This cannot be undone.");
  await button(dialog, "Delete").click();
  await expect(row("get_order")).toBeHidden();
  await button(row("close_account"), "Delete").click();
  await field(dialog, "The whole organisation").check();
  await button(dialog, "Delete").click();
  await expect(app.getByText("1 custom tool")).toBeVisible();
  expect(JSON.parse(await admin("GET", "tools")).items).toMatchObject([
    { name: "get_order" },
    { name: "refund_order" },
  ]);
});

test("selection shows what a message would bind", async ({ app }) => {
  await app.goto("/agents/support/settings");
  await field(app, "Hybrid").check();
  await field(app, "Most tools to bind").fill("1");
  await save(app);
  await field(app, "Sample message").fill("I want a refund");
  await button(app, "Show tools").click();
  await expect(field(app, "Selection preview")).toContainText("refund_order");
  await expect(field(app, "Selection preview")).not.toContainText("get_order");
});

test("a paused turn is stopped, and a provider's failure is shown", async ({ app, shop }) => {
  await app.goto("/agents/support/chat");
  await say(app, "Refund 90 of order A1");
  await expect(app.getByRole("log")).toContainText("Sending your refund");
  await expect(button(app, "Approve")).toBeVisible();
  await button(app, "Stop").click();
  await expect(app.getByRole("log")).toContainText("Stopped.");
  expect(shop.received).toEqual([]);

  await tab(app, "Settings").click();
  await field(app, "Model name").fill("broken");
  await save(app);
  await tab(app, "Test chat").click();
  await say(app, "Hello");
  await expect(app.getByRole("log")).toContainText(/Stopped\..*no such model/);
});

test("the queue updates live, and the log filters and exports", async ({ app, admin, shop }) => {
  await app.goto("/approvals");
  await expect(app.getByText("Nothing is waiting")).toBeVisible();
  await admin("POST", "agents/support/calls", { tool: "get_order", arguments: { order_id: "A1" } });
  await admin("POST", "agents/support/calls", {
    tool: "refund_order",
    arguments: { order_id: "A1", amount: 60 },
    user: { id: bigId },
  });
  await field(app, "Reason").fill("Already refunded");
  await button(app, "Deny").click();
  await expect(app.getByText("Nothing is waiting")).toBeVisible();
  await tab(app, "History").click();
  await expect(app.getByRole("row", { name: "refund_order" })).toContainText(/Denied.*Already refunded/);
  expect(shop.received).toHaveLength(1);

  await link(app, "Calls").click();
  await expect(app.getByRole("row")).toHaveCount(3);
  await field(app, "User ID").fill(bigId);
  await expect(app.getByRole("row")).toHaveText([/Tool/, /APPROVAL_DENIED/]);
  const [download] = await Promise.all([app.waitForEvent("download"), button(app, "Export CSV").click()]);
  const csv = await text(await download.createReadStream());
  expect(csv).toContain("refund_order");
  expect(csv).not.toContain("get_order");
});

test("a message waits behind a paused turn, and always allow can be revoked", async ({ app, admin, shop }) => {
  await admin("PUT", "tools/get_order", {
    http: { url: `${shop.url}/orders/{order_id}` },
    controls: { approval: "user", remember_approval: true },
  });
  await app.goto("/agents/support/chat");
  await app.getByText("Act as a user").click();
  await field(app, "User ID").fill("c1");
  await say(app, "Where is order A1?");
  await expect(button(app, "Always allow")).toBeVisible();
  await say(app, "And order B2?");
  await expect(app.getByRole("log")).toContainText("Waiting for the turn before");
  await button(app, "Always allow").click();
  await expect(app.getByRole("log").getByText("The shop says")).toHaveCount(2);
  expect(shop.received).toMatchObject([{ url: "/orders/A1" }, { url: "/orders/B2" }]);

  await app.goto("/settings/remembered");
  await button(app, "Revoke get_order for c1").click();
  await button(app, "Revoke").click();
  await expect(app.getByText("Nothing is remembered")).toBeVisible();
});

test("a toolbox takes existing tools", async ({ app, admin }) => {
  await app.goto("/toolboxes");
  await button(app, "New toolbox").click();
  await field(app, "Name").fill("money");
  await button(app, "Create toolbox").click();
  await button(app, "Add existing tools").click();
  await field(app, "refund_order").check();
  await app.getByRole("dialog").getByRole("searchbox").press("Enter");
  await button(app, "Add 1 tool").click();
  await expect(link(app, "refund_order")).toBeVisible();
  expect(JSON.parse(await admin("GET", "tools/refund_order")).toolbox).toBe("money");
});
