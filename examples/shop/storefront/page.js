const cart = new Map();
const products = [...document.querySelectorAll("[data-sku]")];
const calendar = document.querySelector("dialog");

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function addToCart({ sku, quantity }) {
  const product = products.find(({ dataset }) => dataset.sku === sku)?.dataset;
  if (!product) throw new Error(`there is no product ${sku}`);
  const wanted = (cart.get(product) ?? 0) + quantity;
  if (wanted > Number(product.stock)) throw new Error(`only ${product.stock} are in stock`);
  cart.set(product, wanted);

  const lines = [...cart].map(([{ name }, count]) => `${count} × ${name}`);
  const total = [...cart].reduce((sum, [{ price }, count]) => sum + price * count, 0).toFixed(2);
  document.querySelector("#lines").replaceChildren(...lines.map((textContent) => element("li", { textContent })));
  document.querySelector("#total").textContent = `Total: ${total}`;
  return { cart: lines, total };
}

function dayColumn(daysAhead) {
  const date = new Date(Date.now() + daysAhead * 86_400_000);
  const day = date.toLocaleDateString("en-GB", { weekday: "short", day: "numeric", month: "short" });
  const column = element("fieldset");
  column.append(
    element("legend", { textContent: day }),
    ...["10:00", "13:00", "16:00"].map((time) => element("button", { textContent: time, value: `${day} at ${time}` })),
  );
  return column;
}

for (const product of products) {
  product.querySelector("button").onclick = () => addToCart({ sku: product.dataset.sku, quantity: 1 });
}

Toolcrib.identify(async () => (await (await fetch("/storefront/token")).json()).token);

Toolcrib.onEvent("add_to_cart", addToCart);

// The visitor may take minutes over this, so the answer comes later, and the agent then reports back.
Toolcrib.onEvent("book_demo", ({ topic = "" }, context) => {
  document.querySelector("#topic").textContent = topic;
  document.querySelector("#days").replaceChildren(...[1, 2, 3, 4].map(dayColumn));
  calendar.returnValue = "";
  calendar.onclose = () => Toolcrib.respondToEvent(context.id, { booked: calendar.returnValue || false });
  calendar.showModal();
  return context.later();
});
