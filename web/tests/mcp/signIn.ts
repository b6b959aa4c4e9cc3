// Starts an OpenID provider, and then signs each user in through it with the TypeScript SDK's client, to find and
// call one tool of the agent whose address is the argument. The first line of input says that Toolcrib is set up.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import {
  Client,
  type OAuthClientProvider,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import Provider from "oidc-provider";

const agent = new URL(process.argv[2] ?? "");
const callback = "http://127.0.0.1:1/callback";

const listener = createServer().listen(0, "127.0.0.1");
await once(listener, "listening");
const issuer = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
const provider = new Provider(issuer, {
  scopes: ["openid", "offline_access", "tools"],
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo: (_, audience) => ({ scope: "tools", audience, accessTokenFormat: "jwt" }),
    },
  },
});
listener.on("request", provider.callback());
console.log(`issuer ${issuer}`);
await once(process.stdin, "data");

/** Fills in the provider's sign-in and consent pages, and returns what it sends the browser back with. */
async function browse(start: URL, login: string): Promise<URLSearchParams> {
  const cookies = new Map<string, string>();
  let [address, body]: [URL, URLSearchParams?] = [start];
  while (address.origin === issuer) {
    const response: Response = await fetch(address, {
      method: body ? "POST" : "GET",
      body,
      redirect: "manual",
      headers: { Cookie: [...cookies.values()].join("; ") },
    });
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.replace(/=.*/, ""), cookie.replace(/;.*/, ""));
    const page = await response.text();
    const next = response.headers.get("Location");
    const prompt = /name="prompt" value="(\w+)"/.exec(page)?.[1];
    if (next) [address, body] = [new URL(next, address), undefined];
    else if (prompt) body = new URLSearchParams({ prompt, login, password: "any" });
    else throw new Error(page);
  }
  return address.searchParams;
}

async function signIn(user: string, client: Client) {
  let registered: Awaited<ReturnType<OAuthClientProvider["clientInformation"]>>;
  let tokens: Awaited<ReturnType<OAuthClientProvider["tokens"]>>;
  let verifier = "";
  let returned = new URLSearchParams();
  const authProvider: OAuthClientProvider = {
    redirectUrl: callback,
    clientMetadata: { redirect_uris: [callback], token_endpoint_auth_method: "none" },
    clientInformation: () => registered,
    saveClientInformation(given) {
      registered = given;
    },
    tokens: () => tokens,
    saveTokens(given) {
      tokens = given;
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(given) {
      verifier = given;
    },
    async redirectToAuthorization(address) {
      returned = await browse(address, user);
    },
  };
  const first = new StreamableHTTPClientTransport(agent, { authProvider });
  await client.connect(first).catch((error) => {
    if (!(error instanceof UnauthorizedError)) throw error;
  });
  await first.finishAuth(returned);
  await client.connect(new StreamableHTTPClientTransport(agent, { authProvider }));
}

for (const user of ["ann", "bob"]) {
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: { elicitation: { form: {}, url: {} } }, versionNegotiation: { mode: "auto" } },
  );
  // The person types their own key in at the link, and then the code that this ends with.
  let code = "";
  client.setRequestHandler("elicitation/create", async ({ params }) => {
    if (params.mode !== "url") return { action: "accept", content: { code } };
    const page = await fetch(params.url, { method: "POST", body: new URLSearchParams({ secret: `key-of-${user}` }) });
    code = /id="code">(\w+)/.exec(await page.text())?.[1] ?? "";
    return { action: "accept" };
  });
  await signIn(user, client);
  console.log(user, "is offered", (await client.listTools()).tools.map(({ name }) => name).join(" "));
  const found = await client.callTool({
    name: "search_tools",
    arguments: { query: "how many days of leave are left" },
  });
  const [best] = (found.structuredContent as { tools: { name: string; call_with: string }[] }).tools;
  const result = await client.callTool({ name: best?.call_with ?? "", arguments: { tool: best?.name } });
  console.log(user, "called", best?.name, JSON.stringify(result.structuredContent ?? result));
  await client.close();
}
listener.close().closeAllConnections();
