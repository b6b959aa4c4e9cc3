import type { Page } from "@playwright/test";
import { button, expect, expectAccessible, field, figure, inspect, link, owner, save, tab, test } from "./fixtures";

async function signIn(page: Page, password: string) {
  await field(page, "Email").fill(owner.email);
  await field(page, "Password").fill(password);
  await button(page, "Sign in").click();
}

for (const { role, builds, approves } of [
  { role: "Viewer", builds: false, approves: false },
  { role: "Approver", builds: false, approves: true },
  { role: "Builder", builds: true, approves: false },
]) {
  test(`an invited ${role.toLowerCase()} gets the controls of that role`, async ({ app, admin, seeded: _ }) => {
    await admin("POST", "agents/support/calls", { tool: "refund_order", arguments: { order_id: "A1", amount: 60 } });
    await admin("POST", "apply", {
      workflows: [{ name: "look_up", steps: [{ name: "order", tool: "get_order", inputs: { order_id: '"A1"' } }] }],
      knowledge_bases: [{ name: "help" }],
    });
    await app.goto("/settings/members");
    await button(app, "Invite").click();
    await field(app, "Email").fill("new@example.com");
    await field(app, role).check();
    await button(app, "Create link").click();
    await app.goto(await figure(app, "Invitation link").locator("pre").innerText());
    await field(app, "Password").fill("another password");
    await button(app, "Create account").click();

    await link(app, "Tools").click();
    await expect(link(app, "get_order")).toBeVisible();
    await expect(button(app, "New tool")).toBeVisible({ visible: builds });
    await link(app, "get_order").click();
    await expect(field(app, "URL")).toBeEnabled({ enabled: builds });
    await expect(button(app, "Run test")).toBeVisible({ visible: builds });
    await link(app, "Workflows").click();
    await link(app, "look_up").click();
    await expect(field(app, "Step name")).toBeEnabled({ enabled: builds });
    await expect(button(app, "Run")).toBeVisible({ visible: builds });
    await link(app, "Knowledge bases").click();
    await link(app, "help").click();
    await expect(app.getByText("No documents yet")).toBeVisible();
    await expect(button(app, "Add documents")).toBeVisible({ visible: builds });
    await app.getByRole("link", { name: "Approvals" }).click();
    await expect(figure(app, "What will run")).toBeVisible();
    await expect(button(app, "Approve")).toBeVisible({ visible: approves });
    await link(app, "Settings").click();
    await expect(tab(app, "Audit log")).toBeVisible();
    await expect(tab(app, "API keys")).toBeHidden();
    await expect(tab(app, "End users")).toBeHidden();
  });
}

test("the password is changed, and a used link is refused", async ({ app, server, refusals }) => {
  refusals.push(401, 404);
  await app.goto("/settings/account");
  await field(app, "Current password").fill(owner.password);
  await field(app, "New password").fill("a newer password");
  await button(app, "Change password").click();
  await expect(app.getByText("Password changed")).toBeVisible();
  await button(app, "Sign out").click();
  await signIn(app, owner.password);
  await expect(app.getByRole("alert")).toBeVisible();
  await expectAccessible(app);
  await signIn(app, "a newer password");
  await expect(app.getByRole("heading", { name: "Overview" })).toBeVisible();
  await app.goto(server.link);
  await expect(app.getByRole("heading", { name: "This link no longer works" })).toBeVisible();
});

test("an edit outlasts the end of its session", async ({ app, admin, refusals, seeded: _ }) => {
  refusals.push(401);
  await app.goto("/tools/get_order?tab=context");
  await field(app, "Description").fill("Typed before the session ended.");
  await app.request.delete("/api/v1/session");
  const dialog = app.getByRole("dialog", { name: "Your session has ended" });
  await field(dialog, "Password").fill(owner.password);
  await button(dialog, "Sign in").click();
  await save(app);
  expect(await admin("GET", "tools/get_order")).toContain("Typed before the session ended.");
});

test("a key works until it is revoked, and the audit log says who did it", async ({ app, server }) => {
  await app.goto("/settings/keys");
  await button(app, "New key").click();
  await field(app, "Name").fill("Storefront");
  await button(app, "Create key").click();
  const key = await figure(app, "API key").locator("pre").innerText();
  const status = async () =>
    (await fetch(`${server.url}/api/v1/calls`, { headers: { Authorization: `Bearer ${key}` } })).status;
  expect(await status()).toBe(200);
  await button(app, "Done").click();
  await button(app, "Revoke Storefront").click();
  await button(app, "Revoke").click();
  await expect.poll(status).toBe(401);
  await tab(app, "Audit log").click();
  await expect(app.locator("summary").first()).toContainText(`DeletedKeys / Storefront${owner.email}`);
});

test("the audit log filters by any kind of object", async ({ app, admin, seeded: _ }) => {
  await admin("POST", "knowledge_bases", { name: "help" });
  await admin("PUT", "toolboxes/later", {});
  await app.goto("/settings/audit");
  await field(app, "Kind").selectOption("Knowledge bases", { timeout: 5000 });
  await expect(app.locator("summary")).toHaveText([/Knowledge bases \/ help/]);
  await inspect(app, "audit-filtered");
});

test("another organisation has its own tools", async ({ app, seeded: _ }) => {
  await app.goto("/settings/organisations");
  await button(app, "New organisation").click();
  await field(app, "Name").fill("staging");
  await button(app, "Create organisation").click();
  await button(app, "Done").click();
  await button(app, "Switch").click();
  await expect(field(app, "Organisation")).toHaveValue("staging");
  await link(app, "Tools").click();
  await expect(app.getByText("No tools yet")).toBeVisible();
});

test("an approval webhook is added with a generated secret, and edited without it", async ({ app, admin, shop }) => {
  await app.goto("/settings/webhooks");
  await button(app, "Add webhook").click();
  await field(app, "Name").fill("on_call");
  await field(app, "URL").fill(`${shop.url}/hooks`);
  await button(app, "Generate a secret").click();
  await expect(figure(app, "Generated secret")).toContainText("whsec_");
  await save(app);
  await button(app, "Edit").click();
  await field(app, "An approval opens").check();
  await save(app);
  expect(JSON.parse(await admin("GET", "webhooks/on_call"))).toMatchObject({ version: 2, events: ["approval.opened"] });
});

test("an end user is erased, and no other", async ({ app, admin, seeded: _ }) => {
  for (const id of ["shop/ann", "bob"])
    await admin("POST", "agents/support/runs", { message: "Where is order A1?", user: { id } });
  await app.goto("/settings/users");
  await field(app, "User ID").fill("shop/ann");
  await button(app, "Erase user").click();
  await inspect(app, "erase");
  await button(app, "Erase").click();
  await expect(app.getByText("Erased shop/ann")).toContainText("calls: 1");
  await inspect(app, "erased");
  const { items } = JSON.parse(await admin("GET", "calls"));
  expect(items).toMatchObject([{ user: "bob" }]);
});
