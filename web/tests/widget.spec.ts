import { gzipSync } from "node:zlib";
import { expect, type Page } from "@playwright/test";
import { startServer } from "../scripts/server.js";
import { button, expectAccessible, field, say } from "./fixtures";
import { log, secret, signedIn, startParrot, startSite, test, tokenFor } from "./widgetFixtures";

type Listed = { items: { id: string }[] };

/** A responder that counts its runs across tabs and reloads, and never answers. */
const counting = `Toolcrib.onEvent("cart", (input, ctx) => { localStorage.runs = Number(localStorage.runs ?? 0) + 1; return ctx.later(); });`;
const runs = (page: Page) => page.evaluate(() => localStorage.runs);

test("the script is small, and a conversation survives a reload and a restart", async ({ page, visit, server }) => {
  expect(gzipSync(await (await fetch(`${server.url}/widget.js`)).text()).length).toBeLessThan(40_000);
  expect(await (await fetch(`${server.url}/widget.d.ts`)).text()).toContain("respondToEvent");
  await visit(page, `AgentRow.onEvent("cart", async (input) => ({ added: input.sku }));`);
  await say(page, 'call cart {"sku":"MUG"}');
  await expect(log(page)).toContainText('Heard: {"added":"MUG"}');
  await expect(log(page)).toContainText("CartFilling it");
  await expectAccessible(page);

  await visit(page);
  await expect(log(page)).toContainText('Heard: {"added":"MUG"}');
  await server.restart();
  await say(page, "still there?");
  await expect(log(page).getByText(/^Heard/)).toHaveText(['Heard: {"added":"MUG"}', "Heard: still there?"]);
  await field(page, "Message").press("Escape");
  await expect(button(page, "Open the chat")).toBeFocused();
});

test("each way that an event fails has its name", async ({ page, visit }) => {
  await visit(
    page,
    `Toolcrib.onEvent("hurry", () => new Promise(() => {}));
     window.stopListening = Toolcrib.onEvent("cart", ({ large }) => { if (!large) throw new Error("sold out"); return "x".repeat(900000); });`,
  );
  for (const [message, heard] of Object.entries({
    "call hurry": "EVENT_TIMEOUT",
    "call cart": "EVENT_RESPONDER_FAILED: the page's responder failed: sold out",
    'call cart {"large":true}': "EVENT_TOO_LARGE",
    "call book": "TOOL_WITHHELD",
  })) {
    await say(page, message);
    await expect(log(page)).toContainText(`Heard: ${heard}`);
  }
  await page.route("**/messages", async (route) => {
    await page.evaluate("stopListening()");
    await route.continue();
  });
  await say(page, "call cart");
  await expect(log(page)).toContainText("Heard: EVENT_NO_RESPONDER");
});

test("two tabs, a reload and a restart run a responder once", async ({ page, context, visit, server, admin }) => {
  await visit(page, counting);
  await say(page, "hello");
  const second = await context.newPage();
  await visit(second, counting);
  await expect(log(second)).toContainText("Heard: hello");
  await say(page, "call cart");
  await expect.poll(() => runs(page)).toBe("1");

  await visit(page, counting);
  await server.restart();
  const [event] = (await admin<Listed>("events")).items;
  const stranger = await (await context.browser()?.newContext())?.newPage();
  if (!stranger || !event) throw new Error("there is no second browser, or no event");
  await visit(stranger);
  expect(await stranger.evaluate((id) => Toolcrib.respondToEvent(id, "forged"), event.id)).toBe(false);
  expect(await page.evaluate((id) => Toolcrib.respondToEvent(id, "mine"), event.id)).toBe(true);
  expect(await second.evaluate((id) => Toolcrib.respondToEvent(id, "second"), event.id)).toBe(false);
  for (const tab of [page, second]) await expect(log(tab)).toContainText('Heard: "mine"');
  expect(await runs(page)).toBe("1");
  await expect(log(stranger)).toBeEmpty();
});

test("the site's server answers an async event after a restart", async ({ page, visit, server }) => {
  await visit(page, `Toolcrib.onEvent("book", (input, ctx) => { document.title = ctx.id; return ctx.later(); });`);
  await say(page, "call book");
  await expect(log(page)).toContainText("report back");
  await expect(page).toHaveTitle(/^event_/);
  await server.restart();
  const answer = await page.request.post(`${server.url}/api/app/server/events/${await page.title()}`, {
    headers: { Authorization: `Bearer ${secret}` },
    data: { result: { slot: "noon" } },
  });
  expect(answer.status()).toBe(200);
  await expect(log(page)).toContainText('{"slot":"noon"}');
  await expect(log(page).locator(".own")).toHaveText(["call book"]);
});

test("a conversation belongs to one visitor", async ({ page, visit }) => {
  await visit(page);
  await say(page, "before signing in");
  await expect(log(page)).toContainText("Heard");
  await page.evaluate(signedIn("u"));
  await say(page, "my secret");
  await expect(log(page)).toHaveText("my secretHeard: my secret");
  for (const change of [signedIn("v"), "Toolcrib.identify(null)"]) {
    await page.evaluate(change);
    await say(page, "who am I?");
    await expect(log(page)).toHaveText("who am I?Heard: who am I?");
  }
  await visit(page, signedIn("u"));
  await expect(log(page)).toHaveText("my secretHeard: my secret");
  await button(page, "New conversation").click();
  await expect(log(page)).toBeEmpty();
});

test("an expired token is refused, or renewed where the page can", async ({ page, visit }) => {
  await visit(page, `Toolcrib.identify("${tokenFor("u", -60)}");`);
  await say(page, "hello");
  await expect(page.getByRole("alert")).toContainText("sign in again");
  await expect(field(page, "Message")).toHaveValue("hello");
  await visit(
    page,
    `const tokens = ["${tokenFor("u", -60)}"]; Toolcrib.identify(() => tokens.pop() ?? "${tokenFor("u")}");`,
  );
  await say(page, "hello");
  await expect(log(page)).toContainText("Heard: hello");
});

test("a refused stop says that the turn goes on", async ({ page, visit }, { outputDir }) => {
  await visit(page, counting);
  await say(page, "call cart");
  await page.route("**/stop", (route) =>
    route.fulfill({ status: 429, json: { detail: "too fast" }, headers: { "Access-Control-Allow-Origin": "*" } }),
  );
  await button(page, "Stop").click();
  await expect(page.getByRole("alert")).toHaveText("Not stopped: too fast.");
  await page.screenshot({ path: `${outputDir}/refused.png` });
});

test("a foreign origin gets no chat", async ({ page, visit: _, server }) => {
  const foreign = await startSite(server.url);
  const complaint = page.waitForEvent("console", (message) => message.text().includes("among the app's origins"));
  await page.goto(foreign.url);
  await complaint;
  await expect(button(page, "Open the chat")).toHaveCount(0);
  foreign.stop();
});

test("hostile Markdown and SVG stay harmless", async ({ page, visit, server }) => {
  const icon =
    '<svg xmlns="http://www.w3.org/2000/svg" onload="top.document.title=1"><script>top.document.title=1</script></svg>';
  const asked: string[] = [];
  page.on("request", (request) => asked.push(request.url()));
  await visit(page);
  const text = `**Bold** <img src=x onerror="document.title=1"> [click](javascript:document.title=1) [safe](https://example.com/a)
![picture](${server.url}/leak?secret)\n\n- one\n  - two\n\n| a | b |\n|---|---|\n| 1 | \`<b>\` |\n\n${">".repeat(500)} deep ${"*_[".repeat(500)}`;
  await say(page, `say ${JSON.stringify(text)}`);
  const reply = log(page).locator(".reply");
  await expect(reply.locator("strong")).toHaveText("Bold");
  await expect(reply).toContainText("<img src=x");
  await expect(reply.locator("li li, td code")).toHaveText(["two", "<b>"]);
  await expect(reply.locator("a")).toHaveAttribute("href", "https://example.com/a");
  await expect(reply.locator("img")).toHaveCount(0);

  // The server refuses such an icon at save; here it arrives all the same.
  const item = JSON.stringify({ type: "tool", id: "t", label: "<b>Label</b>", icon });
  await page.route(
    "**/feed*",
    (route) => route.fulfill({ body: `data: ${item}\n\n`, headers: { "Access-Control-Allow-Origin": "*" } }),
    { times: 1 },
  );
  await visit(page);
  await expect(log(page).getByText("<b>Label</b>")).toBeVisible();
  await expect(log(page).locator("img")).toHaveJSProperty("complete", true);
  await expect(page).toHaveTitle("Site");
  expect(asked.filter((url) => url.includes("leak"))).toEqual([]);
});

test("approval cards, on a phone in the dark", async ({ page, visit, admin }, { outputDir }) => {
  await page.setViewportSize({ width: 375, height: 720 });
  await page.emulateMedia({ colorScheme: "dark" });
  await visit(page, signedIn("u"));
  await say(page, 'call send {"to":"one"}');
  await expect(page.getByRole("group", { name: "Approval" })).toContainText("to: one");
  await expectAccessible(page);
  await page.screenshot({ path: `${outputDir}/approval.png` });
  await button(page, "Deny").click();
  await expect(log(page)).toContainText("Heard: User has denied to execute this tool.");

  await say(page, 'call send {"to":"two"}');
  await button(page, "Always allow").click();
  await expect(log(page)).toContainText('Heard: {"answer":"from the site"}');
  await say(page, 'call send {"large":true}');
  await expect(log(page)).toContainText("Letter: Waiting for a member of staff");
  await expect(button(page, "Approve")).toHaveCount(0);
  await admin(`approvals/${(await admin<Listed>("approvals")).items[0]?.id}/decision`, { decision: "approve" });
  await expect(log(page)).not.toContainText("Waiting");
  await log(page).locator("summary").last().click();
  await expect(log(page).locator("details[open] pre")).toHaveText(['{"large":true}', '{"answer":"from the site"}']);
  await page.screenshot({ path: `${outputDir}/detail.png` });
});

test("a card connects the visitor's own account, and the chat carries on", async ({ page, visit }, { outputDir }) => {
  await visit(page, signedIn("u"));
  await say(page, "call note");
  const opened = page.waitForEvent("popup");
  await button(page, "Connect").click();
  const popup = await opened;
  await popup.getByLabel("Key or token").fill("their-own-token");
  await expectAccessible(popup);
  await popup.screenshot({ path: `${outputDir}/form.png` });
  await page.screenshot({ path: `${outputDir}/card.png` });
  await popup.getByRole("button").click({ noWaitAfter: true });
  await expect(log(page)).toContainText("has now connected");
  await say(page, "call note");
  await expect(log(page)).toContainText("from the site");
});

test("on the demo's storefront the agent finds an order, fills the cart and opens the calendar", async ({ page }, {
  outputDir,
}) => {
  const model = await startParrot();
  const demo = await startServer(["demo", "--model-url", model.url, "--model", "parrot"]);
  try {
    await page.goto(/widget: (\S+)/.exec(demo.printed)?.[1] ?? "");
    await button(page, "Open the chat").click();
    await say(page, 'call get_order {"order_id":"ord_1001"}');
    await expect(log(page)).toContainText('"customer_id":"cust_1"');
    await say(page, 'call add_to_cart {"sku":"KET-1","quantity":2}');
    await expect(page.getByRole("region", { name: "Your cart" })).toContainText("2 × Gooseneck kettle");
    await expect(log(page)).toContainText("178.00");
    await expectAccessible(page);
    await say(page, 'call book_demo {"topic":"Pour-over"}');
    await expect(button(page, "13:00").first()).toBeVisible();
    await page.screenshot({ path: `${outputDir}/storefront.png` });
    await button(page, "13:00").first().click();
    await expect(log(page)).toContainText("at 13:00");
  } finally {
    await demo.stop();
    model.stop();
  }
});
