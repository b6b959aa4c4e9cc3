import { text } from "node:stream/consumers";
import { expect, type Page } from "@playwright/test";
import { button, expectAccessible, say } from "./fixtures";
import { listen } from "./standIns";
import { test as base, log, startParrot } from "./widgetFixtures";

const kettle = "44012345678901";
const inStock = 3;

/** A Shopify storefront with one variant. Like Shopify, it fills a line up to the stock and then refuses. */
async function startStore(toolcrib: string) {
  let quantity = 0;
  const posts: string[] = [];
  const key = () => `${kettle}:key${quantity}`;
  const site = await listen((request, response) => {
    const { pathname, search } = new URL(request.url, toolcrib);
    if (pathname === "/") {
      response.setHeader("Content-Type", "text/html");
      response.end(`<!doctype html><html lang="en"><title>Store</title><main><h1>Store</h1></main>
        <script src="${toolcrib}/widget.js" data-app="pk_store"></script><script>${decodeURIComponent(search.slice(1))}</script>`);
    } else if (pathname === "/de/cart.js") {
      const price = quantity * 8910;
      const line = { key: key(), variant_id: Number(kettle), title: "Kettle", quantity, final_line_price: price };
      const items = quantity ? [line] : [];
      response.end(
        JSON.stringify({ token: "private", items, item_count: quantity, total_price: price, currency: "EUR" }),
      );
    } else if (pathname === "/de/cart/add.js" || pathname === "/de/cart/change.js") {
      posts.push(pathname);
      const body: { id: string; quantity: number; items?: [typeof body] } = JSON.parse(request.body);
      const [added] = body.items ?? [];
      if (added ? added.id !== kettle : body.id !== key()) {
        response.writeHead(404).end('{"description":"Cannot find variant"}');
        return;
      }
      const wanted = added ? quantity + added.quantity : body.quantity;
      quantity = Math.min(wanted, inStock);
      response.writeHead(wanted > inStock ? 422 : 200).end('{"description":"Only 3 are in stock."}');
    } else response.writeHead(404).end();
  });
  return { ...site, posts };
}

const test = base.extend<{ store: { posts: string[]; open: (script: string) => Promise<void> } }>({
  store: async ({ page, server, admin }, use) => {
    const [store, model] = [await startStore(server.url), await startParrot()];
    const tools = ["view_cart", "add_to_cart", "change_cart"];
    await admin("apply", {
      tools: tools.map((action) => ({ name: action, shopify: { action } })),
      providers: [{ name: "local", type: "openai_compatible", base_url: model.url }],
      agents: [
        { name: "a", model: { provider: "local", name: "parrot" }, tools, capabilities: { create_documents: true } },
      ],
      apps: [{ name: "store", agent: "a", public_key: "pk_store", origins: [store.url] }],
    });
    async function open(script: string) {
      await page.goto(`${store.url}/?${encodeURIComponent(script)}`);
      await button(page, "Open the chat").click();
    }
    await use({ posts: store.posts, open });
    store.stop();
    model.stop();
  },
});

const storefront = 'window.Shopify = { routes: { root: "/de/" } };';

/** Has the model call a tool, and returns the result that it got. */
async function call(page: Page, tool: string, input: object = {}) {
  const heard = log(page).getByText(/^Heard/);
  const before = await heard.count();
  await say(page, `call ${tool} ${JSON.stringify(input)}`);
  await expect(heard).toHaveCount(before + 1);
  return (await heard.last().innerText()).replace("Heard: ", "");
}

test("the widget answers for the cart, and reports what really changed", async ({ page, store }) => {
  await store.open(
    `${storefront} document.addEventListener("toolcrib:cart", (e) => document.title = e.detail.item_count);`,
  );
  const cart = async (tool: string, input?: object) => JSON.parse(await call(page, tool, input));
  const line = { line: `${kettle}:key1`, variant_id: kettle, title: "Kettle", quantity: 1, total: "89.10" };
  expect(await cart("add_to_cart", { variant_id: `gid://shopify/ProductVariant/${kettle}` })).toEqual({
    added: 1,
    cart: { lines: [line], item_count: 1, total: "89.10", currency: "EUR" },
  });
  const problem = "Only 3 are in stock.";
  expect(await cart("add_to_cart", { variant_id: kettle, quantity: 5 })).toMatchObject({ added: 2, problem });
  expect(await cart("add_to_cart", { variant_id: "7" })).toMatchObject({ added: 0, problem: "Cannot find variant" });
  expect(store.posts).toHaveLength(3);
  await expect(page).toHaveTitle("3");

  expect((await cart("change_cart", { line: line.line, quantity: 1 })).problem).toBe("The cart has no such line.");
  expect(await cart("change_cart", { line: `${kettle}:key3`, quantity: 1 })).toMatchObject({ quantity: 1 });
  expect(await cart("change_cart", { line: line.line, quantity: 9 })).toMatchObject({ quantity: 3, problem });
  await cart("change_cart", { line: `${kettle}:key3`, quantity: 0 });
  expect(await cart("view_cart")).toEqual({ lines: [], item_count: 0, total: "0.00", currency: "EUR" });
});

test("a theme's own handler adds to the cart, but never the default one", async ({ page, store }) => {
  await store.open(`${storefront} Shopify.actions = { updateCart: async ({ lines: [line] }) => ({
    userErrors: [{ message: "No " + line.merchandiseId.split("/").pop() + "." }], warnings: [{ message: "Sold out." }] }) };
    Shopify.actions.updateCart.isDefault = () => window.byDefault ?? false;`);
  const input = { variant_id: kettle };
  expect(await call(page, "add_to_cart", input)).toContain(`"added":0,"problem":"No ${kettle}. Sold out."`);
  expect(store.posts).toEqual([]);
  await page.evaluate("window.byDefault = true");
  expect(await call(page, "add_to_cart", input)).toContain('"added":1');
});

test("the cart is withheld on any other site", async ({ page, store }) => {
  await store.open("");
  expect(await call(page, "view_cart")).toMatch(/^TOOL_WITHHELD.*not a Shopify storefront/);
});

test("a document can be downloaded, also after a reload, and by nobody else", async ({ page, store }) => {
  await store.open("");
  await call(page, "toolcrib_create_document", { name: "Größen", format: "markdown", content: "# Sizes" });
  await store.open("");
  const [download, request] = [page.waitForEvent("download"), page.waitForRequest("**/files/*")];
  await button(page, "Download").click();
  expect((await download).suggestedFilename()).toBe("Größen.md");
  expect(await text(await (await download).createReadStream())).toBe("# Sizes");
  await expectAccessible(page);
  const stranger = { "Toolcrib-Visitor": "another-visitor".repeat(2), Origin: new URL(page.url()).origin };
  expect((await fetch((await request).url(), { headers: stranger })).status).toBe(404);
});

test("half an emoji in a message or an answer is no error", async ({ page, store }) => {
  await store.open(`Toolcrib.onEvent("shopify.view_cart", () => ({ note: "cut \\ud83d" }));`);
  await page.evaluate('Toolcrib.send("half \\ud83d")');
  await expect(log(page)).toContainText("Heard: half \ufffd");
  await expect(page.getByText("half \ufffd", { exact: true })).toHaveCount(1);
  expect(await call(page, "view_cart")).toBe('{"note":"cut \ufffd"}');
});
