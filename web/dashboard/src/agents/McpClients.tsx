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
  /** The client finds the identity provider by itself, and needs no key. */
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
export function McpClients({ agent }: { agent: string }) {
  const { public_url: server, organisation } = useSession();
  const [client, setClient] = useState<keyof typeof clients>("claude");
  const [by, setBy] = useState<"oauth" | "key">("oauth");
  const provider = useQuery(identityProvidersQuery).data?.find(({ agents }) => agents.includes(agent));
  const url = `${server}/mcp/${organisation === "default" ? "" : `${organisation}/`}${agent}`;
  return (
    <Section
      title="MCP"
      description="Gives this agent's tools, with their controls, to any MCP client over Streamable HTTP."
    >
      <Code label="Server address" text={url} />
      {provider ? (
        <Radios
          label="Clients sign in"
          options={{ oauth: `Through ${provider.name}`, key: "With a key" }}
          value={by}
          onChange={setBy}
        />
      ) : (
        <p className="muted">
          A key that is tied to a user is their personal token. Or let users sign in through an{" "}
          <Link to="/settings/{-$section}" params={{ section: "identity" }}>
            identity provider
          </Link>
          .
        </p>
      )}
      <Tabs label="MCP clients" tabs={clients} selected={client} onSelect={setClient}>
        <Code {...setUp(client, { agent, server, url, signsIn: Boolean(provider) && by === "oauth" })} whole />
      </Tabs>
    </Section>
  );
}
