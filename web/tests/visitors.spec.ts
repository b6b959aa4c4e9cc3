import type { ServerResponse } from "node:http";
import { expect, type Page } from "@playwright/test";
import { button, expectAccessible, field, say } from "./fixtures";
import { listen } from "./standIns";
import { log, signedIn, test, tokenFor } from "./widgetFixtures";

type Listed = { items: { id: string; message: string; user?: string; prompt: string }[] };

const forStaff = 'call send {"large":true}';
const wholeChat = (page: Page) => page.locator("toolcrib-chat .window");

test("a stopped write says what is known of it", async ({ page, visit, admin }) => {
  const held: ServerResponse[] = [];
  const bank = await listen((_, response) => held.push(response));
  await admin("apply", { tools: [{ name: "hurry", http: { method: "POST", url: bank.url } }] });
  await visit(page);
  await say(page, "call hurry");
  await expect.poll(() => held.length).toBe(1);
  await button(page, "Stop").click();
  await expect(log(page).locator(".tool em")).toHaveText("May have happened");
  held[0]?.end("{}");
  await expect(log(page).locator(".tool em")).toHaveText("Done");
  bank.stop();
});

test("a message whose replies are lost runs once", async ({ page, visit, admin }) => {
  await visit(page);
  await page.route("**/feed*", (route) => route.abort());
  await page.route("**/messages", (route) => route.fetch().then(() => route.abort()));
  await say(page, "refund me");
  await expect(field(page, "Message")).toHaveValue("refund me");
  await page.unrouteAll();
  await expect(log(page)).toContainText("Heard: refund me");
  await field(page, "Message").press("Enter");
  await say(page, "thanks");
  await expect(log(page)).toContainText("Heard: thanks");
  await expect(page.locator(".own")).toHaveText(["refund me", "thanks"]);
  expect((await admin<Listed>("runs")).items.map(({ message }) => message)).toEqual(["thanks", "refund me"]);
});

test("nothing of one visitor remains for the next", async ({ page, visit, admin }) => {
  const asFunction = (user: string) => `Toolcrib.identify(async () => "${tokenFor(user)}");`;
  await visit(page, signedIn("u"));
  await say(page, "said by u");
  await expect(log(page)).toContainText("Heard: said by u");
  await field(page, "Message").fill("typed by u");
  await page.evaluate(asFunction("u"));
  await expect(field(page, "Message")).toHaveValue("typed by u");

  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/messages", (route) => released.then(() => route.abort()), { times: 1 });
  await Promise.all([page.waitForRequest("**/messages"), say(page, "sent by u")]);
  await say(page, "queued by u");
  await field(page, "Message").fill("typed by u");
  await page.evaluate(`Toolcrib.identify(null); ${signedIn("v")}`);
  await expect(field(page, "Message")).toHaveValue("");
  await say(page, "said by v");
  await expect(log(page)).toContainText("Heard: said by v");
  release();

  await field(page, "Message").fill("typed by v");
  await page.evaluate("Toolcrib.identify(() => new Promise((_, reject) => { window.refuse = reject; }))");
  await expect(page.getByText("Heard: said by v")).toBeHidden();
  await expect(field(page, "Message")).toHaveValue("");
  await page.evaluate("refuse(new Error('signed out'))");
  await expect(page.getByRole("alert")).toContainText("could not be checked");
  await expect(wholeChat(page)).not.toContainText(/by [uv]/);
  await expect(field(page, "Message")).toHaveValue("");

  await page.evaluate(`${asFunction("w")} Toolcrib.send("said by w");`);
  await expect(log(page)).toHaveText("said by wHeard: said by w");
  const { items } = await admin<Listed>("runs");
  expect(items.map(({ user, message }) => `${user}: ${message}`)).toEqual([
    "w: said by w",
    "v: said by v",
    "u: said by u",
  ]);
});

test("a user's conversations follow them, and they can open earlier ones", async ({ page, browser, visit }, {
  outputDir,
}) => {
  await visit(page, signedIn("u"));
  await say(page, "about my kettle");
  await expect(log(page)).toContainText("Heard");
  await page.evaluate(signedIn("v"));
  await button(page, "New conversation").click();
  await page.evaluate(signedIn("u"));
  await expect(log(page)).toContainText("Heard: about my kettle");

  const phone = await browser.newPage();
  await visit(phone, signedIn("u"));
  await expect(log(phone)).toContainText("Heard: about my kettle");
  await button(phone, "New conversation").click();
  await say(phone, "about my mug");
  await expect(log(phone)).toHaveText("about my mugHeard: about my mug");

  await visit(page, signedIn("u"));
  await expect(log(page)).toHaveText("about my mugHeard: about my mug");
  await button(page, "Earlier conversations").click();
  const earlier = page.getByRole("navigation").getByRole("button");
  await expect(earlier).toHaveText([/about my mug/, /about my kettle/]);
  await expectAccessible(page);
  await page.screenshot({ path: `${outputDir}/earlier.png` });
  await earlier.last().click();
  await expect(log(page)).toContainText("Heard: about my kettle");
  await page.waitForFunction(() => localStorage["toolcrib:pk_test"].includes('"first"'));
  await visit(page, signedIn("u"));
  await expect(log(page)).toContainText("Heard: about my kettle");
  await page.evaluate("Toolcrib.identify(null)");
  await expect(button(page, "Earlier conversations")).toBeHidden();
});

test("a card that is decided elsewhere keeps its place", async ({ page, visit, admin }, { outputDir }) => {
  await visit(page, signedIn("u"));
  await say(page, 'call send {"to":"one"}\ncall send {"to":"two"}');
  const cards = page.getByRole("group", { name: "Approval" });
  await expect(cards).toHaveCount(2);
  await button(cards.first(), "Approve").hover();
  const [pointer, place] = [await button(cards.first(), "Approve").boundingBox(), await cards.last().boundingBox()];
  const first = (await admin<Listed>("approvals")).items.find(({ prompt }) => prompt.includes("to: one"));
  await admin(`approvals/${first?.id}/decision`, { decision: "deny" });
  await expect(cards.first()).toContainText("no longer waits");
  expect(await cards.last().boundingBox()).toEqual(place);
  await page.mouse.click((pointer?.x ?? 0) + 9, (pointer?.y ?? 0) + 9);
  await page.screenshot({ path: `${outputDir}/cards.png` });
  await button(cards.last(), "Deny").click();
  await expect(cards.last()).toContainText("You denied this.");
});

test("a wait for staff outlasts a message, a reload, Stop, + and closing", async ({ page, visit, admin }, {
  outputDir,
}) => {
  await visit(page);
  await say(page, forStaff);
  await button(page, "Approve").click();
  await expect(log(page)).toContainText("Waiting for a member of staff");
  await say(page, "any news?");
  await expect(page.locator(".own").last()).toHaveText("any news?Queued");
  await visit(page);
  await expect(page.locator(".own")).toHaveText([forStaff, "any news?Queued"]);
  for (const control of ["Stop", "New conversation"]) {
    await button(page, control).click();
    await expect(page.getByRole("alertdialog")).toContainText("waits for staff");
    await expectAccessible(page);
    await page.screenshot({ path: `${outputDir}/asked.png` });
    await button(page, "Keep waiting").click();
  }
  await button(page, "Close the chat").click();
  await admin(`approvals/${(await admin<Listed>("approvals")).items[0]?.id}/decision`, { decision: "approve" });
  await expect(button(page, "Open the chat")).toHaveAttribute("title", "You have a new reply");
  await page.reload();
  await expect(page.locator(".badge")).toBeVisible();
  await button(page, "Open the chat").click();
  await expect(log(page)).toContainText("Heard: any news?");
});

test("the chat loads after a failure, and asks for a sign-in at once", async ({ page, visit, admin }) => {
  const { apps } = await admin<{ apps: object[] }>("export");
  await admin("apply", { apps: [{ ...apps[0], anonymous: { refused: true } }] });
  await page.route("**/pk_test", (route) => route.abort(), { times: 1 });
  await visit(page);
  await expect(page.getByRole("alert")).toHaveText("Please sign in to chat.");
  await page.evaluate(signedIn("u"));
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a guest signs in, and then answers the event that asked for it", async ({ page, visit, admin }) => {
  await visit(page, `Toolcrib.onEvent("book", (input, ctx) => { document.title = ctx.id; return ctx.later(); });`);
  await say(page, "call book");
  await expect(page).toHaveTitle(/^event_/);
  const id = await page.title();
  await visit(page, signedIn("u"));
  expect(await page.evaluate((id) => Toolcrib.respondToEvent(id, "booked"), id)).toBe(true);
  expect((await admin<Listed>("events")).items).toMatchObject([{ status: "answered" }]);
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
});

test("Markdown's nested marks, brackets and escaped bars", async ({ page, visit }) => {
  await visit(page);
  const text = `***both*** [tea](https://example.com/Tea_(drink)) (see https://example.com/a_(b)).\n\n| a \\| b | c |\n|---|---|\n| \`x\\|y\` | z \\||`;
  await say(page, `say ${JSON.stringify(text)}`);
  const reply = log(page).locator(".reply");
  await expect(reply.locator("strong em")).toHaveText("both");
  await expect(reply.locator("p")).toHaveText("both tea (see https://example.com/a_(b)).");
  await expect(reply.locator("a").first()).toHaveAttribute("href", "https://example.com/Tea_(drink)");
  await expect(reply.locator("a").last()).toHaveAttribute("href", "https://example.com/a_(b)");
  await expect(reply.locator("th, td")).toHaveText(["a | b", "c", "x|y", "z |"]);
});
