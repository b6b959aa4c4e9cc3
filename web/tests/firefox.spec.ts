import { expect } from "@playwright/test";
// Playwright needs commands that Firefox ESR lacks.
import { launch } from "puppeteer-core";
import { onPath } from "../scripts/programs.js";
import { signedIn, test } from "./widgetFixtures";

const executablePath = onPath("firefox-esr", "firefox");

test.skip(!executablePath && !process.env.CI, "Firefox is not on the PATH");

test("in Firefox the widget chats, answers an event, asks for approval and outlasts a reload", async ({ site }) => {
  await using browser = await launch({ browser: "firefox", executablePath });
  const page = await browser.newPage();
  const faults: unknown[] = [];
  page.on("pageerror", (error) => faults.push(error));
  const find = (selector: string) => page.locator(`body >>> ${selector}`);
  const text = (selector: string) =>
    expect.poll(() => page.$eval(`body >>> ${selector}`, (element) => element.textContent).catch(() => ""));
  async function say(message: string) {
    await find("textarea").click();
    await page.keyboard.type(`${message}\n`);
  }

  const script = `${signedIn("u")} Toolcrib.onEvent("cart", ({ sku }) => ({ added: sku }));`;
  await page.goto(`${site}/?${encodeURIComponent(script)}`);
  await find(".launcher").click();
  await say(`say ${JSON.stringify("| a |\n|---|\n| **b** |")}`);
  await text("td strong").toBe("b");
  await say('call cart {"sku":"MUG"}');
  await text("[role=log]").toContain('Heard: {"added":"MUG"}');
  await say('call send {"to":"one"}');
  await text("[role=log]").toContain("to: one");
  await page.screenshot({ path: test.info().outputPath("approval.png") });

  await page.reload();
  await find(".launcher").click();
  await find("button::-p-text(Approve)").click();
  await text("[role=log]").toContain('Heard: {"answer":"from the site"}');
  expect(faults).toEqual([]);
});
