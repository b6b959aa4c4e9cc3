import type { Page } from "@playwright/test";
import { button, expect, field, figure, inspect, link, save, test } from "./fixtures";
import { hostile, listen } from "./standIns";

const file = (name: string, text: string) => ({ name, mimeType: "", buffer: Buffer.from(text) });
const policy = (days: number) =>
  file("policy.md", `# Returns\n\nYou can return an order within ${days} days.\n\n# Shipping\n\nParcels leave daily.`);
const row = (page: Page, name: string) => page.getByRole("row", { name });

async function search(page: Page, query: string) {
  await field(page, "Query").fill(query);
  await button(page, "Search").click();
  return page.getByRole("complementary");
}

test("files are read, searched, replaced and deleted, and a retriever finds them", async ({ app }) => {
  await app.goto("/knowledge");
  await button(app, "New knowledge base").click();
  await field(app, "Name").fill("help");
  await inspect(app, "new");
  await save(app);
  await button(app, "Add documents").click();
  await field(app, "Files to add").setInputFiles([policy(30), file("sizes.csv", "size,chest\nS,90\nM,98,5")]);
  await inspect(app, "add");
  await button(app, "Add").click();
  await expect(row(app, "policy.md")).toContainText("Ready");
  await expect(row(app, "sizes.csv")).toContainText(/header.*Failed/);
  await expect(await search(app, "returning orders")).toContainText(/policy.md · Returns.*30 days/s);
  await inspect(app, "documents");
  await button(app, "2 passages").click();
  await expect(app.getByRole("dialog").getByRole("listitem")).toHaveText([/^Returns/, /^Shipping/]);
  await inspect(app, "passages");
  await button(app, "Close").click();

  await button(app, "Replace policy.md").click();
  await field(app, "New file").setInputFiles({ ...policy(60), name: "policy (1).md" });
  await button(app, "Replace").click();
  await expect(app.getByRole("dialog")).toBeHidden();
  await expect(async () => expect(await (await search(app, "return")).innerText()).toContain("60 days")).toPass();

  await link(app, "Knowledge bases").first().click();
  await expect(row(app, "help")).toContainText("1 failed");
  await inspect(app, "list");
  await link(app, "help").click();
  await link(app, "Make a retriever").click();
  await button(app, "Create tool").click();
  await expect(app).toHaveURL(/tools\/search_help/);
  await field(app.getByRole("complementary"), "query").fill("return");
  await button(app, "Run test").click();
  await expect(figure(app, "Result")).toContainText('"source": "policy.md"');
  await inspect(app, "retriever");

  await app.goto("/knowledge/help");
  await expect(link(app, "search_help")).toBeVisible();
  await button(app, "Delete policy.md").click();
  await button(app, "Delete").click();
  await expect(row(app, "policy.md")).toBeHidden();
  await expect(await search(app, "return")).toContainText("No passage matches");
});

test("a page and a text are added, and embedded once the provider works", async ({ app, admin, model }) => {
  const site = await listen((_, response) =>
    response.setHeader("Content-Type", "text/html").end("<main><h1>Hours</h1><p>We open at nine.</p></main>"),
  );
  const provider = { name: "local", type: "openai_compatible", base_url: `${model.url}/v1` };
  await admin("POST", "providers", { ...provider, embedding_model: "broken" });
  await admin("POST", "knowledge_bases", { name: "help" });
  await app.goto("/knowledge/help");
  await expect(app.locator(".page-title")).toContainText("Hybrid search");

  await button(app, "Add documents").click();
  await field(app, "A URL").check();
  await field(app, "URL").fill(`${site.url}/hours`);
  await button(app, "Add").click();
  await expect(row(app, "hours")).toContainText("Ready");
  site.stop();
  await button(app, "Add documents").click();
  await field(app, "Text").check();
  await field(app, "Markdown or plain text").fill(`A note. \`${hostile}\``);
  await field(app, "Name").fill("note");
  await button(app, "Add").click();
  await expect(row(app, "note")).toContainText("Ready");
  await expect(await search(app, "note")).toContainText(hostile);
  await expect(app.getByText("Passages still to embed: 2")).toContainText("no such model");
  await inspect(app, "unembedded");

  await button(app, "Embed again").click();
  await admin("PUT", "providers/local", { ...provider, embedding_model: "small" });
  await expect(app.getByText("Passages still to embed")).toBeHidden();

  // A page that can no longer be read keeps its earlier version.
  await row(app, "hours").getByRole("button", { name: "Replace" }).click();
  await button(app, "Read again").click();
  await expect(row(app, "hours")).toContainText("of the earlier version can still be found");
  await expect(await search(app, "open")).toContainText("We open at nine.");
});
