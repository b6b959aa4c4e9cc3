import type { Page } from "@playwright/test";
import { button, choice, expect, field, inspect, test } from "./fixtures";
import { listen } from "./standIns";

async function preview(page: Page, server: string, paths: object) {
  const spec = { openapi: "3.0.3", info: { title: "Depot", version: "1" }, servers: [{ url: server }], paths };
  await field(page, "Spec file").setInputFiles({
    name: "depot.json",
    mimeType: "application/json",
    buffer: Buffer.from(JSON.stringify(spec)),
  });
  await button(page, "Preview").click();
}

const operation = (operationId: string, tag: string, summary = "Lists what is in stock.") => ({
  operationId,
  summary,
  tags: [tag],
  responses: {},
});

test("a spec is imported, added to an agent, and imported again", async ({ app, admin, shop, seeded: _ }) => {
  const drawer = app.getByRole("dialog");
  const broken = { ...operation("add_stock", "stock"), parameters: [{ $ref: "#/nowhere" }] };
  await app.goto("/agents/support");
  await button(app, "Add tool").click();
  await choice(drawer, "Import an API").click();
  await inspect(app, "source");
  await preview(app, shop.url, {
    "/stock": { get: operation("list_stock", "stock"), post: broken },
    "/staff": { get: operation("list_staff", "people") },
  });
  await field(drawer, "Auth type").selectOption("Bearer token");
  await field(drawer, "Token").fill("depot-token");
  await field(drawer, "Tag").selectOption("stock");
  await inspect(app, "pick");
  await button(drawer, "Import 2 operations").click();
  await expect(drawer.getByRole("region", { name: "Skipped" })).toContainText(/POST \/stock.*nowhere/);
  await inspect(app, "report");
  await button(drawer, "Done").click();
  await choice(drawer, "list_stock").click();
  await expect(field(drawer, "depot")).toBeChecked();
  await button(drawer, "Continue").click();
  await button(drawer, "Add tool").click();
  await expect(drawer).toBeHidden();
  await admin("POST", "agents/support/calls", { tool: "list_stock", arguments: {} });
  expect(shop.received).toMatchObject([{ url: "/stock", headers: { authorization: "Bearer depot-token" } }]);

  await app.goto("/imports");
  await expect(button(app, "Import again")).toBeVisible();
  await inspect(app, "imports");
  await button(app, "Import again").click();
  await preview(app, shop.url, { "/stock": { get: operation("list_stock", "stock", "Counts the shelves.") } });
  await button(drawer, "Show the difference").click();
  await expect(drawer.locator("ins").first()).toContainText("Counts the shelves.");
  expect(await admin("GET", "tools/list_stock")).not.toContain("Counts the shelves.");
  await inspect(app, "difference");
  await button(drawer, "Apply changes").click();
  await button(drawer, "Done").click();
  expect(await admin("GET", "tools/list_stock")).toContain("Counts the shelves.");
});

test("one operation is picked from 22,000", async ({ app, admin, shop }) => {
  const paths = Array.from({ length: 22_000 }, (_, n) => [
    `/bins/${n}/stock`,
    { get: operation(`bin_${n}`, `aisle_${n % 500}`) },
  ]);
  await app.goto("/imports");
  await button(app, "Import").click();
  await preview(app, shop.url, Object.fromEntries(paths));
  await field(app, "22,000 of 22,000 operations").uncheck({ timeout: 30_000 });
  await expect(app.getByRole("row")).toHaveCount(51);
  await field(app, "Path").fill("/2199");
  await field(app, "GET /bins/21999/stock").check();
  await button(app, "Import 1 operation").click();
  await expect(app.getByRole("progressbar")).toBeVisible();
  await button(app, "Done").click({ timeout: 30_000 });
  expect(JSON.parse(await admin("GET", "tools")).items).toMatchObject([{ name: "bin_21999" }]);
});

test("a spec is read from a URL, and a connection of its name is not replaced unasked", async ({
  app,
  admin,
  refusals,
}) => {
  refusals.push(422);
  const paths = { "/stock": { get: operation("list_stock", "stock") } };
  const depot = await listen(({ url }, response) =>
    response.end(url === "/spec" ? JSON.stringify({ swagger: "2.0", info: { title: "Depot" }, paths }) : "{"),
  );
  await admin("POST", "connections", {
    name: "depot",
    hosts: [depot.url],
    auth: { type: "header", name: "X-Depot", value: "kept" },
  });
  await app.goto("/imports");
  await button(app, "Import").click();
  await field(app, "A URL").check();
  await field(app, "Spec URL").fill(`${depot.url}/broken`);
  await button(app, "Preview").click();
  await expect(app.getByRole("alert")).toBeVisible();
  await field(app, "Spec URL").fill(`${depot.url}/spec`);
  await button(app, "Preview").click();
  await field(app, "Base URL").fill(depot.url);
  await button(app, "Show the difference").click();
  await button(app, "Apply changes").click();
  await button(app, "Done").click();
  await admin("POST", "tools/list_stock/test", {});
  expect(depot.received.at(-1)).toMatchObject({ url: "/stock", headers: { "x-depot": "kept" } });
  depot.stop();
});

test("importing again keeps the auth, the query and what was unticked, and can move", async ({ app, admin, shop }) => {
  const paths = { "/stock": { get: operation("list_stock", "stock"), delete: operation("clear_stock", "stock") } };
  const depot = await listen(({ url }, response) =>
    response.end(url === "/spec?v=2" ? JSON.stringify({ swagger: "2.0", info: { title: "Depot" }, paths }) : "{}"),
  );
  await app.goto("/imports");
  await button(app, "Import").click();
  await field(app, "A URL").check();
  await field(app, "Spec URL").fill(`${depot.url}/spec?v=2`);
  await button(app, "Preview").click();
  await field(app, "Base URL").fill(depot.url);
  await field(app, "Auth type").selectOption("end_user_token");
  await field(app, "DELETE /stock").uncheck();
  await button(app, "Import 1 operation").click();
  await button(app, "Done").click();

  await button(app, "Import again").click();
  await button(app, "Preview").click();
  await expect(field(app, "DELETE /stock")).not.toBeChecked();
  await field(app, "Base URL").fill(shop.url);
  await button(app, "Show the difference").click();
  await button(app, "Apply changes").click();
  await button(app, "Done").click();
  expect(JSON.parse(await admin("GET", "tools")).items).toMatchObject([
    { name: "list_stock", http: { url: `${shop.url}/stock` }, auth: { type: "end_user_token" } },
  ]);
  depot.stop();
});
