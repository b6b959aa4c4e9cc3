import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ClipboardPaste, Search, Server } from "lucide-react";
import { useCan } from "../access/session";
import { toolsQuery } from "../api/queries";
import { formatCount } from "../lib/format";
import { CreateButton } from "../ui/actions";
import { Button } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { Page } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { ChangedTools } from "./changes";
import { ImportServers } from "./ImportServers";
import { Registry } from "./Registry";
import { ServerDialog } from "./ServerDialog";
import { ServerStatus } from "./ServerStatus";
import { addressOf, serversQuery } from "./servers";

export function ServersPage() {
  const canWrite = useCan("write");
  const query = useQuery(serversQuery);
  const tools = useQuery(toolsQuery).data;
  const picked = Map.groupBy(tools ?? [], (tool) => tool.mcp_server);
  return (
    <Page
      title="MCP servers"
      description="A server's tools, prompts and resources get the same controls as any other tool."
      actions={
        canWrite && (
          <>
            <Opener
              button={(open) => (
                <Button icon={Search} onClick={open}>
                  Registry
                </Button>
              )}
            >
              {(close) => <Registry onClose={close} />}
            </Opener>
            <Opener
              button={(open) => (
                <Button icon={ClipboardPaste} onClick={open}>
                  Paste JSON
                </Button>
              )}
            >
              {(close) => <ImportServers onClose={close} />}
            </Opener>
            <CreateButton label="Add server" scope="write">
              {(close) => <ServerDialog onClose={close} />}
            </CreateButton>
          </>
        )
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={Server} title="No servers yet">
            Add one by its address, paste it from a client, or find it in the registry.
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
