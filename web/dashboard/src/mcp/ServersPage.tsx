import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Server } from "lucide-react";
import { toolsQuery } from "../api/queries";
import { formatCount } from "../lib/format";
import { CreateButton } from "../ui/actions";
import { Page } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { ChangedTools } from "./changes";
import { ServerDialog } from "./ServerDialog";
import { ServerStatus } from "./ServerStatus";
import { addressOf, serversQuery } from "./servers";

export function ServersPage() {
  const query = useQuery(serversQuery);
  const tools = useQuery(toolsQuery).data;
  const picked = Map.groupBy(tools ?? [], (tool) => tool.mcp_server);
  return (
    <Page
      title="MCP servers"
      description="Pick a server's tools, and each gets the same controls as any other tool."
      actions={
        <CreateButton label="Add server" scope="write">
          {(close) => <ServerDialog onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={Server} title="No servers yet">
            Add one by its Streamable HTTP address.
          </Empty>
        }
      >
        {(servers) => (
          <PagedTable
            label="MCP servers"
            rows={servers}
            rowKey={({ name }) => name}
            columns={[
              {
                title: "Server",
                kind: "fill",
                cell: (server) => (
                  <div className="lines">
                    <Link to="/servers/$name" params={{ name: server.name }} className="row-link name truncate">
                      {server.name}
                    </Link>
                    <span className="muted truncate">{addressOf(server)}</span>
                  </div>
                ),
              },
              { title: "Status", cell: (server) => <ServerStatus server={server} /> },
              {
                title: "Tools picked",
                kind: "number",
                minor: true,
                cell: ({ name }) => tools && formatCount(picked.get(name)?.length ?? 0),
              },
            ]}
          />
        )}
      </LoadedList>
      <ChangedTools />
    </Page>
  );
}
