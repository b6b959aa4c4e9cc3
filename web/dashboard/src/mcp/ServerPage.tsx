import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { Pencil } from "lucide-react";
import { useCan } from "../access/session";
import { api, named } from "../api/client";
import { toolsQuery } from "../api/queries";
import type { McpServer } from "../api/types";
import { ToolTable } from "../tools/ToolTable";
import { DeleteButton } from "../ui/actions";
import { IconButton } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { Page, Section } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { ChangedTools } from "./changes";
import { OfferedTools } from "./OfferedTools";
import { ServerAccess } from "./ServerAccess";
import { ServerDialog } from "./ServerDialog";
import { ServerStatus } from "./ServerStatus";
import { addressOf, serverQuery } from "./servers";

export function ServerPage() {
  const { name } = useParams({ from: "/app/servers/$name" });
  const canWrite = useCan("write");
  const query = useQuery(serverQuery(name));
  const picked = useQuery(toolsQuery).data?.filter((tool) => tool.mcp_server === name) ?? [];
  return (
    <Page
      title={name}
      parent={<Link to="/servers">MCP servers</Link>}
      badges={query.data && <ServerStatus server={query.data} />}
      description={query.data && addressOf(query.data)}
      actions={canWrite && query.data && <Actions server={query.data} />}
    >
      <Loaded query={query}>
        {(server) => (
          <div key={name} className="stack loose">
            {server.url ? (
              <ServerAccess server={server} />
            ) : (
              <Notice>This server is a program. Only the operator's --config file can change it.</Notice>
            )}
            <ChangedTools server={name} />
            {picked.length > 0 && (
              <Section plain title="Picked tools" description="Give them to an agent under its Add tool.">
                <ToolTable tools={picked} />
              </Section>
            )}
            {canWrite && <OfferedTools server={server} />}
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ server }: { server: McpServer }) {
  const navigate = useNavigate();
  async function remove() {
    await api.DELETE("/api/v1/mcp_servers/{name}", named(server.name));
    await navigate({ to: "/servers" });
  }
  return (
    <>
      {server.url && (
        <Opener button={(open) => <IconButton icon={Pencil} label="Edit server" onClick={open} />}>
          {(close) => <ServerDialog stored={server} onClose={close} />}
        </Opener>
      )}
      <DeleteButton verb="Delete" what={server.name} onConfirm={remove}>
        Its address and credential are forgotten. Delete the tools that you picked from it first.
      </DeleteButton>
    </>
  );
}
