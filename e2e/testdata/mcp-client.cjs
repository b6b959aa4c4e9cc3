// Lists and calls the demo's tools with the TypeScript MCP SDK, and prints what it sees.
const [manifest, sdk, negotiation, snippet] = process.argv.slice(2);
const load = require("node:module").createRequire(manifest);
const { Client, StreamableHTTPClientTransport } =
  sdk === "client"
    ? load("@modelcontextprotocol/client")
    : { ...load("@modelcontextprotocol/sdk/client/index.js"), ...load("@modelcontextprotocol/sdk/client/streamableHttp.js") };

async function main() {
  const { url, headers } = JSON.parse(snippet).mcpServers.shop;
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  const client = new Client({ name: "test", version: "1" }, negotiation ? { versionNegotiation: { mode: negotiation } } : {});
  await client.connect(transport);
  console.log("revision", transport.protocolVersion);
  for (const tool of (await client.listTools()).tools) {
    console.log("tool", tool.name, tool.annotations.readOnlyHint ? "reads" : "writes");
  }
  for (const input of [{ order_id: "ord_1001" }, {}]) {
    const result = await client.callTool({ name: "get_order", arguments: input });
    console.log(result.isError ? "error" : "result", result.content[0].text);
  }
  await client.close();
}

main();
