import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { ScrollText } from "lucide-react";
import { useCan } from "../access/session";
import { api, named } from "../api/client";
import { agentQuery } from "../api/queries";
import { TestChat } from "../chat/TestChat";
import { DeleteButton } from "../ui/actions";
import { Page } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { Loaded } from "../ui/states";
import { Tabs, tabIn } from "../ui/Tabs";
import { VersionsButton } from "../ui/Versions";
import { AgentRules } from "./AgentRules";
import { AgentSettings } from "./AgentSettings";
import { AgentTools } from "./AgentTools";
import { Capabilities } from "./Capabilities";
import { Connect } from "./Connect";

const tabs = {
  tools: "Tools",
  capabilities: "Capabilities",
  rules: "Rules",
  settings: "Settings",
  connect: "Connect",
  chat: "Test chat",
};

export function AgentPage() {
  const { name, tab: wanted } = useParams({ from: "/app/agents/$name/{-$tab}" });
  const navigate = useNavigate();
  const canWrite = useCan("write");
  const query = useQuery(agentQuery(name));
  const tab = tabIn(tabs, wanted);

  async function remove() {
    await api.DELETE("/api/v1/agents/{name}", named(name));
    await navigate({ to: "/agents", ignoreBlocker: true });
  }

  const actions = (
    <>
      {query.data && <VersionsButton kind="agents" stored={query.data} />}
      <Link to="/calls" search={{ agent: name }} className="button">
        <ScrollText /> Calls
      </Link>
      {canWrite && (
        <DeleteButton verb="Delete" what={name} onConfirm={remove}>
          Clients that call this agent stop working. Its tools and its records are kept.
        </DeleteButton>
      )}
    </>
  );
  return (
    <Page
      title={name}
      parent={<Link to="/agents">Agents</Link>}
      badges={query.data?.model && <Pill>{query.data.model.name}</Pill>}
      description={query.data?.description}
      actions={query.data && actions}
    >
      <Loaded query={query}>
        {(agent) => (
          <Tabs
            key={name}
            label="Parts of the agent"
            tabs={tabs}
            selected={tab}
            onSelect={(tab) => navigate({ to: "/agents/$name/{-$tab}", params: { name, tab }, replace: true })}
          >
            {tab === "tools" && <AgentTools agent={agent} />}
            {tab === "capabilities" && <Capabilities stored={agent} />}
            {tab === "rules" && <AgentRules stored={agent} />}
            {tab === "settings" && <AgentSettings stored={agent} />}
            {tab === "connect" && <Connect agent={agent} />}
            {/* The chat stays, so that a builder can change a setting and carry on talking. */}
            <div hidden={tab !== "chat"}>
              <TestChat agent={agent} />
            </div>
          </Tabs>
        )}
      </Loaded>
    </Page>
  );
}
