import { button, expect, expectAccessible, figure, looks, test } from "./fixtures";

const lists = [
  "/tools",
  "/toolboxes",
  "/workflows",
  "/knowledge",
  "/agents",
  "/apps",
  "/connections",
  "/servers",
  "/imports",
  "/tests",
  "/approvals",
  "/unknown",
  "/inbox",
  "/calls",
  "/settings/providers",
  "/settings/webhooks",
  "/settings/remembered",
  "/settings/keys",
  "/settings/identity",
  "/settings/groups",
  "/settings/channels",
  "/settings/sso",
];

test("each list has a loading, an error and an empty state", async ({ app, refusals }) => {
  refusals.push(403);
  for (const path of lists) {
    let fail = () => {};
    const failing = new Promise<void>((resolve) => {
      fail = resolve;
    });
    await app.route(/\/api\/v1\/(?!session)/, (route) =>
      failing.then(() => route.fulfill({ status: 403, json: { detail: "not today" } })),
    );
    await app.goto(path);
    await expect(app.locator("#content").getByRole("status", { name: "Loading" })).toBeVisible();
    fail();
    await expect(app.getByRole("alert")).toContainText("Not today");
    const retry = await button(app, "Try again").elementHandle();
    await app.unrouteAll({ behavior: "wait" });
    // A list that polls may have recovered by itself.
    await retry?.evaluate((element: HTMLElement) => element.click());
    await expect(app.getByRole("main")).toContainText(/No [\w ]+ yet|Nothing is/);
  }
});

/** The rules whose result can differ from that of the light look. */
const rulesOf = {
  dark: ["color-contrast", "link-in-text-block"],
  phone: ["button-name", "link-name", "scrollable-region-focusable"],
};

for (const half of [0, 1]) {
  test(`each page is accessible and fits the screen, part ${half + 1}`, async ({ app, admin, shop, seeded: _ }, {
    outputDir,
  }) => {
    test.slow();
    const user = { id: "customer_42" };
    const run = JSON.parse(
      await admin("POST", "agents/support/runs", { message: "Please refund 20 of order A1", user }),
    );
    await admin("POST", "agents/support/calls", { tool: "get_order", arguments: { order_id: "missing" }, user });
    await admin("POST", "agents/support/calls", {
      tool: "refund_order",
      arguments: { order_id: "A1", amount: 60 },
      user,
    });
    await admin("POST", "workflows", {
      name: "look_up",
      steps: [{ name: "order", tool: "get_order", inputs: { order_id: '"A1"' } }],
    });
    await admin("POST", "keys", { name: "Storefront" });
    await admin("POST", "apps", { name: "storefront", agent: "support", tools: ["get_order"] });
    await admin("POST", "connections", { name: "shop", hosts: [shop.url], auth: { type: "bearer" } });
    const paths = [
      "/",
      ...lists,
      ...["new/webhook", "new/event", "refund_order", "refund_order?tab=controls", "get_order?tab=context"].map(
        (page) => `/tools/${page}`,
      ),
      "/toolboxes/orders",
      "/workflows/look_up",
      ...["widget", "identity"].map((tab) => `/apps/storefront?tab=${tab}`),
      ...["tools", "rules", "capabilities", "settings", "connect", "chat"].map((tab) => `/agents/support/${tab}`),
      `/inbox?conversation=${run.conversation_id}`,
      `/runs/${run.id}`,
      `/calls/${run.calls[0].id}`,
      ...["members", "users", "organisations", "audit", "account"].map((section) => `/settings/${section}`),
      "/nowhere",
    ];
    for (const [index, path] of paths.entries()) {
      if (index % 2 !== half) continue;
      await app.goto(path);
      await expect(app.locator("#content h1")).toBeVisible();
      await expect(app.getByRole("status", { name: "Loading" })).toHaveCount(0);
      for (const { name, colorScheme, viewport } of looks) {
        await app.emulateMedia({ colorScheme });
        await app.setViewportSize(viewport);
        if (process.env.TOOLCRIB_TEST_SCREENSHOTS)
          await app.screenshot({ path: `${outputDir}/${String(index).padStart(2, "0")}-${name}.png`, fullPage: true });
        expect(await app.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(
          viewport.width,
        );
        await expectAccessible(app, (axe) => (name === "light" ? axe : axe.withRules(rulesOf[name])));
      }
    }
  });
}

test("a whole result that failed to load can be asked for again", async ({ app, admin, refusals, seeded: _ }) => {
  refusals.push(403);
  const tool = JSON.parse(await admin("GET", "tools/get_order"));
  await admin("PUT", "tools/get_order", { ...tool, output: { max_characters: 100 } });
  const call = JSON.parse(await admin("POST", "tools/get_order/test", { arguments: { order_id: "1001" } }));
  await app.route("**/result", (route) => route.fulfill({ status: 403, json: { detail: "Not now" } }), { times: 1 });
  await app.goto(`/calls/${call.id}`);
  await button(app, "Show the whole result").click();
  await expect(app.getByText("Not now")).toBeVisible();
  await button(app, "Show the whole result").click();
  await expect(figure(app, "Whole result")).toBeVisible();
});

test("up and down move through tabs only where they stand in a column", async ({ app }) => {
  const selected = app.getByRole("tab", { selected: true });
  await app.goto("/settings/providers");
  await selected.press("ArrowDown");
  await expect(selected).toHaveText("Channels");
  await app.setViewportSize({ width: 800, height: 600 });
  await selected.press("ArrowDown");
  await selected.press("ArrowRight");
  await expect(selected).toHaveText("Webhooks");
});
