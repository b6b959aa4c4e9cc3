import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ChevronRight, Circle, CircleCheck } from "lucide-react";
import { useCan } from "../access/session";
import { api, body } from "../api/client";
import { agentsQuery, providersQuery } from "../api/queries";
import { Section } from "../ui/Page";

/** Leads a builder from an empty organisation to its first tool, agent and call. */
export function FirstSteps() {
  const canWrite = useCan("write");
  const tools = useQuery({
    queryKey: ["any tool"],
    queryFn: () => body(api.GET("/api/v1/tools", { params: { query: { limit: 1 } } })),
  }).data;
  const agents = useQuery(agentsQuery).data;
  const providers = useQuery(providersQuery).data;
  const called = useQuery({
    queryKey: ["any agent's call"],
    queryFn: async () => (await body(api.GET("/api/v1/calls", { params: { query: { limit: 20 } } }))).items,
  }).data;
  if (!canWrite || !tools || !agents || !providers || !called) return null;
  if (called.length === 20 || called.some(({ agent }) => agent)) return null;
  const equipped = agents.find((agent) => agent.tools);
  const steps = [
    {
      to: "/tools",
      done: tools.items.length > 0,
      title: "Create a tool",
      summary: "Describe one request to your API, and test it.",
    },
    {
      to: "/settings/{-$section}",
      done: providers.length > 0,
      title: "Add a model provider",
      summary: "Needed to chat, but not for REST or MCP.",
    },
    {
      to: "/agents",
      done: Boolean(equipped),
      title: "Give the tool to an agent",
      summary: "An agent is the set of tools that one model or client gets.",
    },
    {
      to: equipped ? "/agents/$name/{-$tab}" : "/agents",
      done: false,
      title: "Make the first call",
      summary: "Chat with the agent, or connect your own client.",
    },
  ] as const;
  return (
    <Section plain title="Get started">
      <div className="list">
        {steps.map(({ to, done, title, summary }) => (
          <Link
            key={title}
            to={to}
            params={{ name: equipped?.name, tab: equipped?.model ? "chat" : "connect" }}
            className="choice"
          >
            {done ? <CircleCheck className="done" aria-label="Done" /> : <Circle />}
            <span className="grow lines">
              <span className="strong">{title}</span>
              <span className="muted">{summary}</span>
            </span>
            <ChevronRight />
          </Link>
        ))}
      </div>
    </Section>
  );
}
