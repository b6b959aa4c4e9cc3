import { useQuery } from "@tanstack/react-query";
import { ConfigureButton } from "../../agents/ConfigureTool";
import { agentsQuery } from "../../api/queries";
import { asObject } from "../../lib/json";
import { Section } from "../../ui/Page";
import { Loaded } from "../../ui/states";

/** Shows, for each agent that has the tool, which inputs are bound to a value and which it fills in. */
export function BindingSection({ tool }: { tool: string }) {
  const query = useQuery(agentsQuery);
  return (
    <Section
      title="Bound inputs"
      description="For each agent, an input is left to the agent or bound to a value that the model neither sees nor changes."
    >
      <Loaded query={query}>
        {(agents) => {
          const users = agents.flatMap(
            (agent) =>
              agent.tools
                ?.filter(({ name }) => name === tool)
                .map((attachment) => ({ agent: agent.name, attachment })) ?? [],
          );
          if (users.length === 0) return <p className="muted">No agent has this tool yet.</p>;
          return users.map(({ agent, attachment }) => {
            const bound = Object.entries(asObject(attachment.inputs)).map(
              ([name, value]) => `${name} = ${JSON.stringify(value)}`,
            );
            return (
              <div key={agent} className="row">
                <span className="name">{agent}</span>
                <span className="grow muted truncate">{bound.join(", ") || "Every input is left to the agent"}</span>
                <ConfigureButton agent={agent} attachment={attachment} label="Bind inputs" />
              </div>
            );
          });
        }}
      </Loaded>
    </Section>
  );
}
