import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ChevronRight, Circle, CircleCheck } from "lucide-react";
import { useCan } from "../access/session";
import { api, body } from "../api/client";
import { agentsQuery, providersQuery } from "../api/queries";
import { Section } from "../ui/Page";

/** Leads a builder from an empty organisation to an agent with a tool. */
export function FirstSteps() {
  const canWrite = useCan("write");
  const tools = useQuery({
    queryKey: ["any tool"],
    queryFn: () => body(api.GET("/api/v1/tools", { params: { query: { limit: 1 } } })),
  }).data;
  const agents = useQuery(agentsQuery).data;
  const providers = useQuery(providersQuery).data;
  if (!canWrite || !tools || !agents || !providers || agents.some((agent) => agent.tools)) return null;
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
      done: false,
      title: "Give the tool to an agent",
      summary: "Then chat with it, or connect your own client.",
    },
  ] as const;
  return (
    <Section plain title="Get started">
      <div className="list">
        {steps.map(({ to, done, title, summary }) => (
          <Link key={to} to={to} className="choice">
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
