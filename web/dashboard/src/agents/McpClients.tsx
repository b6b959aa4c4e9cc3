import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { useSession } from "../access/session";
import { Radios } from "../form/choices";
import { prettyJson } from "../lib/json";
import { identityProvidersQuery } from "../settings/IdentityProviders";
import { Code } from "../ui/Code";
import { Section } from "../ui/Page";
import { Tabs } from "../ui/Tabs";

const clients = { claude: "Claude Code", cursor: "Cursor", vscode: "VS Code", stdio: "Stdio" };

interface Target {
  agent: string;
  server: string;
  url: string;
  /** The client finds where to sign in by itself, and needs no key. */
  signsIn: boolean;
}

function setUp(client: keyof typeof clients, { agent, server, url, signsIn }: Target): { label: string; text: string } {
  const variable = (name: string) => `\${${name}}`;
  const headers = (key: string) => (signsIn ? undefined : { Authorization: `Bearer ${variable(key)}` });
  switch (client) {
    case "claude": {
      const header = signsIn ? "" : ' \\\n  --header "Authorization: Bearer $TOOLCRIB_API_KEY"';
      return { label: "In a terminal", text: `claude mcp add --transport http ${agent} ${url}${header}` };
    }
    case "cursor":
      return {
        label: ".cursor/mcp.json",
        text: prettyJson({ mcpServers: { [agent]: { url, headers: headers("env:TOOLCRIB_API_KEY") } } }),
      };
    case "vscode": {
      const key = { type: "promptString", id: "toolcrib-key", description: "Toolcrib API key", password: true };
      const servers = { [agent]: { type: "http", url, headers: headers(`input:${key.id}`) } };
      return { label: ".vscode/mcp.json", text: prettyJson({ inputs: signsIn ? undefined : [key], servers }) };
    }
    case "stdio": {
      const env = { TOOLCRIB_URL: server, TOOLCRIB_API_KEY: "YOUR_API_KEY" };
      return {
        label: "For a client that only runs programs, always with a key",
        text: prettyJson({ mcpServers: { [agent]: { command: "toolcrib", args: ["mcp", agent], env } } }),
      };
    }
  }
}

/** The agent's MCP address, and how to give it to each client. */
export function ClientSetUp({
  agent,
  provider,
  keyName = "key",
}: {
  agent: string;
  provider?: string;
  keyName?: string;
}) {
  const { public_url: server, organisation } = useSession();
  const [client, setClient] = useState<keyof typeof clients>("claude");
  const [by, setBy] = useState<"oauth" | "key">("oauth");
  const url = `${server}/mcp/${organisation === "default" ? "" : `${organisation}/`}${agent}`;
  return (
    <>
      <Code label="Server address" text={url} />
      <Radios
        label="Clients sign in"
        options={{ oauth: provider ? `Through ${provider}` : "In the browser", key: `With a ${keyName}` }}
        value={by}
        onChange={setBy}
      />
      <Tabs label="MCP clients" tabs={clients} selected={client} onSelect={setClient}>
        <Code {...setUp(client, { agent, server, url, signsIn: by === "oauth" })} whole />
      </Tabs>
    </>
  );
}

export function McpClients({ agent }: { agent: string }) {
  const provider = useQuery(identityProvidersQuery).data?.find(({ agents }) => agents.includes(agent));
  return (
    <Section
      title="MCP"
      description="Gives this agent's tools, with their controls, to any MCP client over Streamable HTTP."
    >
      <ClientSetUp agent={agent} provider={provider?.name} />
      {!provider && (
        <p className="muted">
          A member needs only the address. Other users need a key, or an{" "}
          <Link to="/settings/{-$section}" params={{ section: "identity" }}>
            identity provider
          </Link>
          .
        </p>
      )}
    </Section>
  );
}
