import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { startServer } from "../scripts/server.js";
import { type StandIn, startModel, startShop } from "./standIns";

export { expect };

export const owner = { email: "owner@example.com", password: "a long password" };

/** Calls the API with the admin key, and returns the reply's text. A string is sent as it is. */
export type Admin = (method: string, path: string, body?: object | string) => Promise<string>;

interface Fixtures {
  /** A server on its first start. */
  server: Awaited<ReturnType<typeof startServer>>;
  shop: StandIn;
  model: StandIn;
  admin: Admin;
  /** The statuses of requests that a test expects to fail. Any other console error fails the test. */
  refusals: number[];
  /** A page on which the owner is signed in. */
  app: Page;
  /** Gives the organisation two of the shop's tools, a provider, and the agent `support`. */
  seeded: undefined;
}

export const test = base.extend<Fixtures>({
  server: async ({ browserName: _ }, use) => {
    const server = await startServer();
    await use(server);
    await server.stop();
  },
  shop: async ({ server: _ }, use) => {
    const shop = await startShop();
    await use(shop);
    shop.stop();
  },
  model: async ({ server: _ }, use) => {
    const model = await startModel();
    await use(model);
    model.stop();
  },
  baseURL: ({ server }, use) => use(server.url),
  admin: ({ server }, use) =>
    use(async (method, path, body) => {
      const response = await fetch(`${server.url}/api/v1/${path}`, {
        method,
        headers: { Authorization: `Bearer ${server.key}`, "Content-Type": "application/json" },
        body: typeof body === "string" ? body : JSON.stringify(body),
      });
      const text = await response.text();
      expect(response.ok, text).toBe(true);
      return text;
    }),
  refusals: ({ server: _ }, use) => use([]),
  page: async ({ page, server, refusals }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(String(error.stack)));
    page.on(
      "console",
      (message) => message.type() === "error" && errors.push(`${message.text()} ${message.location().url}`),
    );
    page.on(
      "request",
      (request) => request.url().includes(server.url) || errors.push(`asked another host for ${request.url()}`),
    );
    await use(page);
    expect(errors.filter((error) => !refusals.some((status) => error.includes(`status of ${status}`)))).toEqual([]);
  },
  app: async ({ page, server }, use) => {
    await page.request.post("/api/v1/links/redeem", { data: { token: new URL(server.link).hash.slice(1), ...owner } });
    await use(page);
  },
  seeded: async ({ admin, shop, model }, use) => {
    await admin("POST", "apply", shopConfig(shop.url, model.url));
    await use(undefined);
  },
});

const shopConfig = (shop: string, model: string) => `{
  "version": 1,
  "tools": [
    {"name": "get_order", "description": "Looks up one order by its number.", "toolbox": "orders",
     "http": {"url": "${shop}/orders/{order_id}"}, "auth": {"type": "bearer", "token": "shop-secret"}},
    {"name": "refund_order", "description": "Refunds part of one order.", "toolbox": "orders",
     "http": {"method": "POST", "url": "${shop}/orders/{order_id}/refunds", "body": {"amount": "{amount}"}},
     "input_schema": {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]},
     "controls": {"cost": 0.02, "rules": [{"when": "args.amount > 50", "then": "staff_approval", "reason": "Large refund"}]},
     "widget": {"status": "Sending your refund"}}
  ],
  "providers": [{"name": "local", "type": "openai_compatible", "base_url": "${model}/v1"}],
  "agents": [{"name": "support", "model": {"provider": "local", "name": "small"}, "tools": ["get_order", "refund_order"]}]
}`;

/** `choose` narrows axe's rules. */
export async function expectAccessible(page: Page, choose = (axe: AxeBuilder) => axe) {
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
  const { violations } = await choose(axe).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(
    serious.map(
      ({ id, nodes }) => `${id} at ${page.url()}: ${nodes.map((node) => `${node.html} ${node.failureSummary}`)}`,
    ),
  ).toEqual([]);
}

export const looks = [
  { name: "light", colorScheme: "light", viewport: { width: 1360, height: 860 } },
  { name: "dark", colorScheme: "dark", viewport: { width: 1360, height: 860 } },
  { name: "phone", colorScheme: "light", viewport: { width: 375, height: 740 } },
] as const;

/** Checks a state that has no address of its own, such as a drawer's step, and saves its screenshots if asked. */
export async function inspect(page: Page, state: string) {
  await expectAccessible(page);
  if (!process.env.TOOLCRIB_TEST_SCREENSHOTS) return;
  for (const { name, colorScheme, viewport } of looks.toReversed()) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    await page.screenshot({ path: test.info().outputPath(`${state}-${name}.png`) });
  }
}

type Within = Pick<Page, "getByRole" | "getByLabel">;

export const button = (within: Within, name: string) => within.getByRole("button", { name, exact: true });
/** A button whose title is followed by a summary. */
export const choice = (within: Within, title: string) => within.getByRole("button", { name: new RegExp(`^${title} `) });
export const link = (within: Within, name: string) => within.getByRole("link", { name, exact: true });
export const tab = (within: Within, name: string) => within.getByRole("tab", { name });
export const field = (within: Within, label: string) => within.getByLabel(label, { exact: true });
export const figure = (within: Within, name: string) => within.getByRole("figure", { name, exact: true });

export async function save(page: Page) {
  await button(page, "Save").click();
  await expect(button(page, "Save")).toBeHidden();
}

export async function say(page: Page, message: string) {
  await field(page, "Message").fill(message);
  await field(page, "Message").press("Enter");
}
