import { Link } from "@tanstack/react-router";
import { useCan, useSession } from "../access/session";
import type { Agent } from "../api/types";
import { Code } from "../ui/Code";
import { Section } from "../ui/Page";
import { Notice } from "../ui/states";
import { McpClients } from "./McpClients";

export function Connect({ agent }: { agent: Agent }) {
  const server = useSession().public_url;
  const isAdmin = useCan("admin");
  const curl = (route: string, request: object) =>
    [
      `curl ${server}/api/v1/agents/${agent.name}/${route}`,
      '-H "Authorization: Bearer $TOOLCRIB_API_KEY"',
      '-H "Content-Type: application/json"',
      `-d '${JSON.stringify(request)}'`,
    ].join(" \\\n  ");
  const user = { id: "customer_42" };
  return (
    <div className="stack readable">
      <Notice>
        An API key needs the <code>call</code> scope for these.{" "}
        {isAdmin ? (
          <Link to="/settings/{-$section}" params={{ section: "keys" }}>
            Create a key
          </Link>
        ) : (
          "An owner can create one."
        )}
      </Notice>
      <McpClients agent={agent.name} />
      <Section title="REST" description="Bring your own model loop, or let Toolcrib run the turn.">
        <Code label="Get the tools for a message" text={curl("bind", { message: "Hello", user })} />
        <Code
          label="Call a tool"
          text={curl("calls", { tool: agent.tools?.[0]?.name ?? "TOOL_NAME", arguments: {}, user })}
        />
        <Code label="Run a turn" text={curl("runs", { message: "Hello", user, conversation: "first" })} />
      </Section>
    </div>
  );
}
