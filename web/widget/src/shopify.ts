interface Notice {
  message: string;
}

interface UpdateCart {
  (change: { lines: object[] }): Promise<{ userErrors?: Notice[]; warnings?: Notice[] }>;
  isDefault?(): boolean;
}

interface Cart {
  items: { key: string; variant_id: number; title: string; quantity: number; final_line_price: number }[];
  item_count: number;
  total_price: number;
  currency: string;
}

/** What Shopify puts in each page of a storefront. */
const shopify = () =>
  (window as { Shopify?: { routes?: { root?: string }; actions?: { updateCart?: UpdateCart } } }).Shopify;

/** Keeps an answer under the server's limit. */
const maxLines = 40;

/** The root holds the shopper's language and market. */
const address = (path: string) => `${shopify()?.routes?.root}${path}`;

async function read(): Promise<Cart> {
  const response = await fetch(address("cart.js"), { cache: "no-store" });
  if (!response.ok) throw new Error(`the store answered HTTP ${response.status} for its cart`);
  return response.json();
}

/** Resolves to the store's complaint, if it has one. */
async function post(path: string, body: object): Promise<string> {
  const response = await fetch(address(path), {
    method: "POST",
    headers: { "Content-Type": "application/json", Accept: "application/json" },
    body: JSON.stringify(body),
  });
  if (response.ok) return "";
  const { description, message }: { description?: unknown; message?: string } = await response.json().catch(() => ({}));
  return typeof description === "string" ? description : (message ?? `The store answered HTTP ${response.status}.`);
}

const amount = (hundredths: number) => (hundredths / 100).toFixed(2);

/** Names each field, as the cart also holds its token and the shopper's notes. */
const present = (cart: Cart) => ({
  lines: cart.items.slice(0, maxLines).map((item) => ({
    line: item.key,
    variant_id: String(item.variant_id),
    title: item.title.slice(0, 80),
    quantity: item.quantity,
    total: amount(item.final_line_price),
  })),
  more_lines: cart.items.length > maxLines || undefined,
  item_count: cart.item_count,
  total: amount(cart.total_price),
  currency: cart.currency,
});

const held = (cart: Cart, variant: string) =>
  cart.items.reduce((sum, item) => (String(item.variant_id) === variant ? sum + item.quantity : sum), 0);

/** A refusal may have changed the cart and a success may not have, so only reading it again tells. Nothing is sent twice. */
async function alter(before: Cart, variant: string, wanted: number, sent: Promise<string>) {
  const complaint = await sent.catch(() => "The store did not answer.");
  const after = await read().catch(() => {
    throw new Error("the cart may have changed, but could not be read; look at it before trying again");
  });
  document.dispatchEvent(new CustomEvent("toolcrib:cart", { detail: after }));
  const change = held(after, variant) - held(before, variant);
  const problem = complaint.slice(0, 500) || (change === wanted ? undefined : "The store did not take that quantity.");
  return { change, problem, cart: present(after) };
}

/** A theme's own handler redraws its cart. The default one may reload the page, which would lose the answer. */
async function sendAddition(variant: string, quantity: number) {
  const actions = shopify()?.actions;
  if (actions?.updateCart?.isDefault?.() !== false) return post("cart/add.js", { items: [{ id: variant, quantity }] });
  const { userErrors = [], warnings = [] } = await actions.updateCart({
    lines: [{ merchandiseId: `gid://shopify/ProductVariant/${variant}`, quantity }],
  });
  return [...userErrors, ...warnings].map((notice) => notice.message).join(" ");
}

async function add({ variant_id, quantity = 1 }: { variant_id: string; quantity?: number }) {
  const variant = variant_id.replace(/.*\//, "");
  const { change, ...rest } = await alter(await read(), variant, quantity, sendAddition(variant, quantity));
  return { added: change, ...rest };
}

async function setQuantity({ line, quantity }: { line: string; quantity: number }) {
  const before = await read();
  const item = before.items.find(({ key }) => key === line);
  if (!item) return { problem: "The cart has no such line.", cart: present(before) };
  const sent = post("cart/change.js", { id: line, quantity });
  // A change can give the line another key, so it is followed by its variant.
  const { change, ...rest } = await alter(before, String(item.variant_id), quantity - item.quantity, sent);
  return { quantity: item.quantity + change, ...rest };
}

let queue: Promise<unknown> = Promise.resolve();

/** Calls of one step come together, and each must count only its own change. */
const inTurn =
  <Input>(act: (input: Input) => Promise<unknown>) =>
  (input: Input) => {
    const done = queue.then(() => act(input));
    queue = done.catch(() => undefined);
    return done;
  };

export const cartEvents = new Map<string, Toolcrib.Responder<never>>([
  ["shopify.view_cart", inTurn(async () => present(await read()))],
  ["shopify.add_to_cart", inTurn(add)],
  ["shopify.change_cart", inTurn(setQuantity)],
]);

export const onStorefront = () => typeof shopify()?.routes?.root === "string";
