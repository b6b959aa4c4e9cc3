import { startServer } from "../scripts/server.js";
import { test as base, expect, link } from "./fixtures";

const test = base.extend({
  server: async ({ browserName: _ }, use) => {
    const demo = await startServer(["demo"]);
    await use(demo);
    await demo.stop();
  },
});

test("the demo's link signs straight in", async ({ page, server }) => {
  await page.goto(server.link);
  await link(page, "Tools").click();
  await expect(link(page, "refund_order")).toBeVisible();
});
