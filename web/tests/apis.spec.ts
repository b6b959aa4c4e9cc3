import { button, expect, field, figure, inspect, save, tab, test } from "./fixtures";
import { listen } from "./standIns";

const file = (name: string, text: string, encoding?: BufferEncoding) => ({
  name,
  mimeType: "",
  buffer: Buffer.from(text, encoding),
});

test("a tool follows pages, and sends two credentials", async ({ app, admin, refusals }) => {
  refusals.push(422);
  const api = await listen((request, response) => {
    const first = !request.url?.includes("after=c1");
    const allowed = request.headers["x-client"] === "second-secret" && request.headers.authorization === "Bearer first";
    response.writeHead(allowed ? 200 : 401, { "X-Total": "2" });
    response.end(JSON.stringify(first ? { orders: ["one"], cursor: "c1" } : { orders: ["two"] }));
  });
  await admin("PUT", "tools/orders", { http: { url: api.url }, auth: { type: "bearer", token: "first" } });
  await app.goto("/tools/orders");
  await app.getByText("Follow a list's pages").click();
  await field(app, "Next page").fill("result.cursor");
  await field(app, "Cursor parameter").fill("after");
  await field(app, "The list").fill("orders");
  await app.getByText("More credentials").click();
  await button(app, "Add credential").click();
  await field(app, "Sent as").fill("X-Client");
  await field(app, "Secret value").fill("second-secret");
  await button(app, "Save").click();
  await expect(field(app, "The list")).toHaveAccessibleDescription(/result\.orders/);
  await field(app, "The list").fill("result.orders");
  await save(app);
  await app.reload();
  await field(app, "Secret value").scrollIntoViewIfNeeded();
  await inspect(app, "paging");
  await tab(app, "Context").click();
  await field(app, "Headers to send too").fill("X-Total");
  await save(app);
  await button(app, "Run test").click();
  await expect(figure(app, "Result")).toContainText(/"one".*"two".*X-Total: 2/s);
  api.stop();
});

test("a connection signs for AWS, or as a service account", async ({ app, admin, refusals }) => {
  refusals.push(422);
  const drawer = app.getByRole("dialog");
  await app.goto("/connections");
  await button(app, "New connection").first().click();
  await field(drawer, "Name").fill("cloud");
  await field(drawer, "Hosts").fill("api.example.com");
  await field(drawer, "Auth type").selectOption("Service account");
  await field(drawer, "Account").fill("robot@example.com");
  await field(drawer, "Token URL").fill("https://api.example.com/token");
  await field(drawer, "Private key").fill('{"type": "service_account"}');
  await button(drawer, "Save").click();
  await expect(field(drawer, "Private key")).toHaveAccessibleDescription(/must be PEM/i);
  await inspect(app, "account");
  await field(drawer, "Auth type").selectOption("AWS Signature 4");
  await field(drawer, "Access key ID").fill("AKID");
  await field(drawer, "Secret access key").fill("planted");
  await field(drawer, "Region").fill("eu-west-1");
  await field(drawer, "Service").fill("s3");
  await inspect(app, "aws");
  await save(app);
  expect(JSON.parse(await admin("GET", "connections/cloud")).auth).toEqual({
    type: "aws_sigv4",
    access_key_id: "AKID",
    region: "eu-west-1",
    service: "s3",
  });
});

const collection = {
  info: { name: "Depot", _postman_id: "1" },
  item: [
    { name: "List stock", request: "{{base}}/stock" },
    { name: "Search", request: { method: "POST", url: "{{base}}/graphql", body: { mode: "graphql" } } },
  ],
};

for (const [spec, tool, reason] of [
  [file("depot.postman_collection.json", JSON.stringify(collection)), "list_stock", "import the API's schema"],
  [file("schema.graphql", "type Query { stock(sku: ID!): Int, relay: Query }"), "stock", "leads back"],
] as const) {
  test(`${spec.name} is imported, with a reason for what is skipped`, async ({ app, admin, shop }) => {
    const drawer = app.getByRole("dialog");
    await app.goto("/imports");
    await button(app, "Import").click();
    await field(drawer, "Spec file").setInputFiles(spec);
    await button(drawer, "Preview").click();
    await field(drawer, "Base URL").fill(shop.url);
    await inspect(app, "pick");
    await button(drawer, "Import 2 operations").click();
    await expect(drawer.getByRole("region", { name: "Skipped" })).toContainText(reason);
    expect(await admin("GET", `tools/${tool}`)).toContain(shop.url);
  });
}

test("a spreadsheet's file is added with its encoding", async ({ app, admin }) => {
  await admin("PUT", "knowledge_bases/help", {});
  await app.goto("/knowledge/help");
  await button(app, "Add documents").click();
  await field(app, "Files to add").setInputFiles(file("fees.csv", "City,Fee\r\nMálaga,5\r\n", "latin1"));
  await field(app, "Encoding").selectOption("Western European (Windows-1252)");
  await inspect(app, "encoding");
  await button(app, "Add").click();
  await expect(app.getByRole("row", { name: "fees.csv" })).toContainText("Ready");
  expect(await admin("GET", "knowledge_bases/help/documents/fees.csv/passages")).toContain("Málaga");
});
