import type { ServerResponse } from "node:http";
import { button, expect, field, inspect, link, owner, say, test } from "./fixtures";
import { listen } from "./standIns";

const refund = (order: string) => ({ tool: "refund_order", arguments: { order_id: order, amount: 60 } });

test("cards come oldest first, and none moves when another is decided", async ({ app, admin, shop, seeded: _ }) => {
  const first = JSON.parse(await admin("POST", "agents/support/calls", refund("oldest")));
  for (let i = 0; i < 50; i++) await admin("POST", "agents/support/calls", refund(`later${i}`));
  await app.goto("/approvals");
  const cards = app.getByRole("article");
  await expect(cards.first()).toContainText("oldest");
  const [pointer, place] = [await button(cards.first(), "Approve").boundingBox(), await cards.nth(1).boundingBox()];
  await admin("POST", `approvals/${first.approval.id}/decision`, { decision: "deny" });
  await expect(cards.first()).toContainText("Denied by key");
  expect(await cards.nth(1).boundingBox()).toEqual(place);
  await app.mouse.click((pointer?.x ?? 0) + 9, (pointer?.y ?? 0) + 9);
  await app.screenshot({ path: test.info().outputPath("decided.png") });
  await button(app, "Clear the decided ones").click();
  await expect(cards.first()).toContainText("later0");
  expect(shop.received).toEqual([]);
});

test("the inbox holds its order under the pointer", async ({ app, admin, seeded: _ }) => {
  const write = (id: string) =>
    admin("POST", "agents/support/runs", { message: "Hi", conversation: "c", user: { id } });
  await write("ann");
  await write("bob");
  await app.goto("/inbox");
  const entries = app.getByRole("navigation", { name: "Conversations" }).getByRole("link");
  await entries.first().hover();
  await write("ann");
  await app.waitForResponse("**/conversations?*").then((response) => response.finished());
  await entries.first().click();
  await expect(entries).toHaveText([/bob/, /ann/]);
  await app.mouse.move(0, 0);
  await expect(entries).toHaveText([/ann/, /bob/]);
});

test("a form submits once, and a message whose reply is lost runs once", async ({ app, admin, seeded: _ }) => {
  await app.goto("/settings/keys");
  await button(app, "New key").click();
  await field(app, "Name").fill("Storefront");
  await app.locator("dialog form").evaluate((form: HTMLFormElement) => {
    form.requestSubmit();
    form.requestSubmit();
  });
  await button(app, "Done").click();
  expect(JSON.parse(await admin("GET", "keys")).items).toHaveLength(1);

  await app.goto("/agents/support/chat");
  await app.evaluate(() => {
    const send = fetch;
    window.fetch = async (request) => {
      const response = await send(request);
      if (!(request as Request).url.includes("/runs?wait")) return response;
      window.fetch = send;
      throw new TypeError("the reply was lost");
    };
  });
  await say(app, "Refund 5 of order A1");
  await expect(app.getByRole("alert")).toContainText("cannot be reached");
  await button(app, "Send").click();
  await expect(app.getByRole("log")).toContainText("on its way");
  expect(JSON.parse(await admin("GET", "runs")).items).toHaveLength(1);
});

test("a bound input needs its value", async ({ app, admin, seeded: _ }) => {
  await app.goto("/tools/get_order");
  await button(app, "Bind inputs").click();
  const input = app.getByRole("dialog").getByRole("group", { name: "Input order_id" });
  await field(input, "Filled by").selectOption("Bound to a value");
  await button(app, "Save").click();
  await expect(input.getByRole("alert")).toContainText("Needs a value");
  await inspect(app, "unbound");
  await field(input, "Bound value").fill("A1");
  await button(app, "Save").click();
  await expect(input).toBeHidden();
  expect(await admin("GET", "agents/support")).toContain('"order_id":"A1"');
});

test("nothing of one member stays in the browser for the next", async ({ app, admin, refusals, seeded: _ }) => {
  refusals.push(401, 403);
  const { token } = JSON.parse(await admin("POST", "invitations", { email: "next@example.com", role: "builder" }));
  await admin("POST", "keys", { name: "Planted", user: { id: "u" } });
  await admin("POST", "apps", { name: "site", agent: "support" });
  await app.goto("/apps/site");
  await say(app, "Typed by the owner");
  await expect(app.getByRole("log")).toContainText("You said");
  await link(app, "Settings").click();
  await app.getByRole("tab", { name: "Audit log" }).click();
  await expect(app.getByText("Planted").first()).toBeVisible();

  await app.request.post("/api/v1/links/redeem", { data: { token, password: owner.password } });
  await app.request.delete("/api/v1/session");
  const dialog = app.getByRole("dialog", { name: "Your session has ended" });
  await field(dialog, "Email").fill("next@example.com");
  await expect(app.getByText("Planted").first()).toBeHidden();
  await app.route("**/audit*", () => {});
  await field(dialog, "Password").fill(owner.password);
  await button(dialog, "Sign in").click();
  await expect(app.getByRole("navigation", { name: "Main" })).toContainText("Builder");
  await expect(app.getByText("Planted")).toHaveCount(0);

  await app.goto("/apps/site");
  await say(app, "Hello");
  await expect(app.getByRole("log")).toHaveText("HelloYou said: Hello");
});

test("a private note stays with staff, and a waiting call is cancelled", async ({ app, admin, shop, seeded: _ }) => {
  const denied = JSON.parse(await admin("POST", "agents/support/calls", refund("A1")));
  await app.goto("/approvals");
  await field(app, "Reason").fill("Please call us");
  await field(app, "Private note").fill("Looks like fraud");
  await app.screenshot({ path: test.info().outputPath("note.png") });
  await button(app, "Deny").click();
  await app.getByRole("tab", { name: "History" }).click();
  await expect(app.getByRole("table")).toContainText("For the agent: Please call usPrivate: Looks like fraud");
  await link(app, "refund_order").click();
  await expect(app.getByRole("main")).toContainText("Private noteLooks like fraud");
  expect(await admin("GET", `calls/${denied.id}`)).not.toContain("fraud");

  await app.goto(`/calls/${JSON.parse(await admin("POST", "agents/support/calls", refund("B2"))).id}`);
  await button(app, "Cancel call").click();
  await button(app, "Cancel it").click();
  await expect(app.getByText("CANCELLED", { exact: true })).toBeVisible();
  expect(shop.received).toEqual([]);
});

test("a running workflow is cancelled between its steps", async ({ app, admin, shop }) => {
  const held: ServerResponse[] = [];
  const slow = await listen((_, response) => held.push(response));
  await admin("POST", "apply", {
    tools: [
      { name: "slow", http: { url: slow.url } },
      { name: "pay", http: { method: "POST", url: shop.url } },
    ],
    workflows: [
      {
        name: "paying",
        steps: [
          { name: "slow", tool: "slow" },
          { name: "pay", tool: "pay" },
        ],
      },
    ],
  });
  await app.goto(`/calls/${JSON.parse(await admin("POST", "workflows/paying/runs?wait=0s", {})).id}`);
  await button(app, "Cancel call").click();
  await button(app, "Cancel it").click();
  await expect(app.getByRole("dialog")).toBeHidden();
  held[0]?.end("{}");
  await expect(app.getByText("CANCELLED", { exact: true }).first()).toBeVisible();
  expect(shop.received).toEqual([]);
  slow.stop();
});
