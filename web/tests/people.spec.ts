import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Page } from "@playwright/test";
import { test as base, button, expect, field, figure, inspect, link, owner, save, tab } from "./fixtures";
import { clients, hasPython, type McpClient, mailpit, startMail, startProvider, startSlack } from "./peers";

const directory = { ann: ["Staff", "Finance"], fay: ["Finance", "Leads"], fred: ["Finance", "Leads"], owner: ["IT"] };

interface Fixtures {
  issuer: string;
  /** Single sign-on, and the agent `books`, which is for the group finance. */
  company: undefined;
  /** A browser of its own, which may leave the server. */
  colleague(): Promise<Page>;
}

const test = base.extend<Fixtures>({
  issuer: async ({ server }, use) => {
    const { issuer, stop } = await startProvider(`${server.url}/api/v1/sso/default/callback`, directory);
    await use(issuer);
    stop();
  },
  company: async ({ admin, issuer, shop }, use) => {
    const refund = { method: "POST", url: `${shop.url}/orders/{order_id}/refunds`, body: { memo: "{memo}" } };
    await admin("POST", "apply", {
      sso_providers: [
        {
          name: "corp",
          label: "Corp",
          issuer,
          client_id: "toolcrib",
          client_secret: "provider-secret",
          roles: { member: ["Staff"], group_approver: ["Leads"] },
          required: true,
        },
      ],
      groups: [{ name: "finance", provider_groups: ["Finance"] }],
      connections: [{ name: "bank", hosts: [shop.url], auth: { type: "bearer" } }],
      tools: [
        { name: "refund", http: refund, controls: { approval: "user" } },
        { name: "pay", http: refund, controls: { approval: "staff", approvers: { group: "finance", count: 2 } } },
        {
          name: "statement",
          http: { url: `${shop.url}/orders/A1` },
          auth: { type: "connection", name: "bank", end_user: true },
        },
      ],
      agents: [
        {
          name: "books",
          description: "Pays invoices and refunds orders.",
          access: { groups: ["finance"] },
          tools: ["refund", "pay", "statement"],
        },
        { name: "closed", access: {} },
      ],
    });
    await use(undefined);
  },
  colleague: async ({ browser }, use) => {
    const pages: Page[] = [];
    await use(async () => {
      const page = await (await browser.newContext()).newPage();
      pages.push(page);
      return page;
    });
    for (const page of pages) await page.context().close();
  },
});

async function signIn(page: Page, login: string) {
  await button(page, "Continue with Corp").click();
  await field(page, "Login").fill(login);
  await field(page, "Login").press("Enter");
}

const consenting = (page: Page) => async (address: string) => {
  await page.goto(address);
  await signIn(page, "ann");
  await expect(page.getByRole("main")).toContainText("Desk wants to use the tools of books as you");
  await inspect(page, "consent");
  await button(page, "Allow").click();
  await page.waitForURL(/callback\?/);
};

const outcomeOf = (client: McpClient, waiting: string) =>
  client.call("toolcrib_outcome", { call: /call_\w+/.exec(waiting)?.[0] });

const pageIn = (text: string) => /http\S+\/approve\/\w+/.exec(text)?.[0] ?? text;

for (const [name, connect] of Object.entries(clients)) {
  test(`a new member goes from an address to a call that they approve, with the ${name} client`, async ({
    company: _,
    colleague,
    server,
    shop,
  }) => {
    test.skip(name === "Python" && !hasPython && !process.env.CI, "sdk/check has not been run");
    const ann = await colleague();
    const client = await connect(`${server.url}/mcp/books`, consenting(ann));
    const waiting = await client.call("refund", { order_id: "A1", memo: "Broken lid" });

    await ann.goto(pageIn(waiting));
    await expect(figure(ann, "What will run")).toContainText("Broken lid");
    expect(shop.received).toEqual([]);
    await button(ann, "Approve").click();
    await expect(ann.getByRole("heading", { name: "This call was approved" })).toBeVisible();
    expect(await outcomeOf(client, waiting)).toContain("re_1");
    expect(shop.received.map(({ body }) => body)).toEqual(['{"memo":"Broken lid"}']);
    await client.close();
  });
}

test("a payment is approved in Slack and by email, and runs once", async ({
  company: _,
  colleague,
  admin,
  server,
  shop,
}) => {
  test.skip(!mailpit && !process.env.CI, "mailpit is not on the PATH");
  const [mail, slack] = [await startMail(), await startSlack(server.url)];
  try {
    await admin("POST", "apply", {
      channels: [
        {
          name: "desk",
          group: "finance",
          slack: { token: "bot-token", signing_secret: "signing-secret", channel: "C1", api_url: slack.url },
        },
        { name: "mail", group: "finance", email: { smtp_url: mail.url, from: "toolcrib@example.com" } },
      ],
    });
    const [fay, fred] = [await colleague(), await colleague()];
    for (const [login, page] of Object.entries({ fay, fred })) {
      await page.goto(server.url);
      await signIn(page, login);
      await expect(page.getByText("Your groups: finance")).toBeVisible();
    }
    const client = await clients["TypeScript 2"](`${server.url}/mcp/books`, consenting(await colleague()));
    const waiting = await client.call("pay", { order_id: "A1", memo: "Rent for March" });

    await expect.poll(slack.message).toContain("Rent for March");
    await expect(figure(fay, "What will run")).toContainText("Rent for March");
    await slack.press("fay", "Approve");
    await expect.poll(slack.message).toContain("Approved so far by fay@example.com");
    await expect(fay.getByText("You have approved")).toBeVisible();

    const phone = await colleague();
    await phone.setViewportSize({ width: 375, height: 740 });
    await phone.goto(pageIn(await mail.read("fred@example.com")));
    await signIn(phone, "fred");
    await expect(phone.getByRole("article")).toContainText("ann@example.com");
    expect(await phone.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
    await inspect(phone, "approval");
    expect(shop.received).toEqual([]);
    await button(phone, "Approve").click();

    await expect.poll(slack.message).toContain("Approved by fay@example.com, fred@example.com");
    expect(await outcomeOf(client, waiting)).toContain("re_1");
    expect(shop.received.map(({ body }) => body)).toEqual(['{"memo":"Rent for March"}']);
    await client.close();
  } finally {
    mail.stop();
    slack.stop();
  }
});

test("a member looks after their own accounts and tokens", async ({ company: _, colleague, server, shop }) => {
  const ann = await colleague();
  await ann.goto(`${server.url}/tools`);
  await inspect(ann, "sign-in");
  await signIn(ann, "stranger");
  await expect(ann.getByRole("alert")).toContainText("has no access");
  await ann.context().clearCookies();
  await link(ann, "Go back and try again").click();
  await signIn(ann, "ann");
  await ann.getByText("Set up books in your client").click();
  await expect(figure(ann, "In a terminal")).toContainText(
    `claude mcp add --transport http books ${server.url}/mcp/books`,
  );
  await expect(ann.getByRole("main")).not.toContainText("closed");

  const opened = ann.waitForEvent("popup");
  await button(ann, "Connect").click();
  await field(await opened, "Key or token").fill("key-of-ann");
  await button(await opened, "Connect").click();
  await expect(button(ann, "Disconnect bank")).toBeVisible();

  await button(ann, "New token").click();
  await field(ann, "Name").fill("Laptop");
  await button(ann, "Create token").click();
  const headers = {
    Authorization: `Bearer ${await figure(ann, "Token").locator("pre").innerText()}`,
    "Content-Type": "application/json",
  };
  await button(ann, "Done").click();
  const call = async (body: object) =>
    (await fetch(`${server.url}/api/v1/agents/books/calls`, { method: "POST", headers, body: JSON.stringify(body) }))
      .status;
  expect(await call({ tool: "statement" })).toBe(200);
  expect(shop.received[0]?.headers.authorization).toBe("Bearer key-of-ann");
  expect(await call({ tool: "refund", arguments: { order_id: "A1", memo: "Late" } })).toBe(202);
  await ann.reload();
  await expect(ann.getByRole("table", { name: "Your calls" })).toContainText("statement");
  await expect(figure(ann, "What will run")).toContainText("Late");
  await inspect(ann, "own");
  await button(ann, "Deny").click();
  await expect(ann.getByText("Denied by ann@example.com")).toBeVisible();

  await button(ann, "Revoke Laptop").click();
  await button(ann, "Revoke").click();
  await expect.poll(() => call({ tool: "statement" })).toBe(401);
  await button(ann, "Sign out").click();
  await expect(button(ann, "Continue with Corp")).toBeVisible();
});

test("an owner sets up groups, approvers, a channel and single sign-on", async ({
  app,
  admin,
  colleague,
  issuer,
  server,
  seeded: _,
}) => {
  await app.goto("/settings/groups");
  await button(app, "Add group").click();
  await field(app, "Name").fill("finance");
  await field(app.getByRole("dialog"), "Members").fill(`${owner.email}\nfay@example.com`);
  await save(app);
  await expect(app.getByRole("row", { name: "finance" })).toContainText(owner.email);

  await tab(app, "Channels").click();
  await button(app, "Add channel").click();
  await field(app, "Name").fill("mail");
  await inspect(app, "slack");
  await field(app, "Email").check();
  const refusing = createServer((socket) => socket.end("554 Not today\r\n"))
    .listen(0, "127.0.0.1")
    .unref();
  await once(refusing, "listening");
  await field(app, "Mail server").fill(`smtp://127.0.0.1:${(refusing.address() as AddressInfo).port}`);
  await field(app, "From").fill("toolcrib@example.com");
  await save(app);

  await app.goto("/agents/support/settings");
  await field(app, "Only some groups").check();
  await field(app, "finance").check();
  await save(app);
  expect(JSON.parse(await admin("GET", "agents/support")).access).toEqual({ groups: ["finance"] });
  await app.goto("/tools/refund_order?tab=controls");
  await field(app, "Approvers' group").first().selectOption("finance");
  await field(app, "People needed").first().fill("2");
  await inspect(app, "approvers");
  await save(app);
  await admin("POST", "agents/support/calls", { tool: "refund_order", arguments: { order_id: "A1", amount: 60 } });
  await app.goto("/approvals");
  await expect(app.getByRole("article")).toContainText("2 from finance");
  await link(app, "See the messages").click();
  await expect(app.getByRole("table", { name: "Messages" })).toContainText("Not today");
  await inspect(app, "messages");

  await tab(app, "Single sign-on").click();
  await button(app, "Add provider").click();
  const settings = {
    Name: "corp",
    "Label on the button": "Corp",
    Issuer: issuer,
    "Client ID": "toolcrib",
    "Client secret": "provider-secret",
  };
  for (const [label, value] of Object.entries(settings)) await field(app, label).fill(value);
  await expect(field(app, "Require single sign-on")).toBeDisabled();
  await inspect(app, "provider");
  await save(app);

  const again = await colleague();
  await again.goto(`${server.url}/settings/sso`);
  await signIn(again, "owner");
  await field(again, "Password").fill(owner.password);
  await button(again, "Continue").click();
  await button(again, "Edit").click();
  await field(again, "Require single sign-on").check();
  await save(again);
  await expect(again.getByRole("row", { name: "corp" })).toContainText("Refused");
  expect((await app.request.get("/api/v1/tools")).status()).toBe(403);
  await app.close();
});
