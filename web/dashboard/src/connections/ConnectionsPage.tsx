import { useQuery } from "@tanstack/react-query";
import { Pencil, Plug, Users } from "lucide-react";
import { useCan } from "../access/session";
import { api, named } from "../api/client";
import { AddActionsButton, LinkStoreButton } from "../shopify/LinkStore";
import { isStore } from "../shopify/stores";
import { authTypes } from "../tools/vocabulary";
import { CreateButton, DeleteButton } from "../ui/actions";
import { IconButton } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { Page, Section } from "../ui/Page";
import { StatusPill } from "../ui/Pill";
import { Empty, LoadedList, Notice } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { CallbackAddress } from "./AuthFields";
import { ConnectedUsers } from "./ConnectedUsers";
import { ConnectionDialog } from "./ConnectionDialog";
import { ConnectButton } from "./connecting";
import { connectionsQuery, type Standing } from "./connections";

export function ConnectionsPage() {
  const query = useQuery(connectionsQuery);
  return (
    <Page
      title="Connections"
      description="Credentials that tools share, each tied to the hosts that it may be sent to."
      actions={
        <>
          <LinkStoreButton />
          <CreateButton label="New connection" scope="write">
            {(close) => <ConnectionDialog onClose={close} />}
          </CreateButton>
        </>
      }
    >
      {query.data?.map(
        ({ connection: { name }, lacksScopes }) =>
          lacksScopes && (
            <Notice key={name} tone="amber">
              A scope has been added to <span className="name">{name}</span>. Choose Reconnect to give it to the shared
              account.
            </Notice>
          ),
      )}
      <LoadedList
        query={query}
        empty={
          <Empty icon={Plug} title="No connections yet">
            Create one here, or while you add an app's tool to an agent.
          </Empty>
        }
      >
        {(standings) => (
          <PagedTable
            label="Connections"
            rows={standings}
            rowKey={({ connection }) => connection.name}
            columns={[
              {
                title: "Connection",
                kind: "fill",
                cell: ({ connection: { name, hosts }, status }) => (
                  <div className="lines">
                    <span className="name truncate">{name}</span>
                    <span className="muted truncate">{hosts.join(", ")}</span>
                    <span className="narrow-only">
                      <StatusPill status={status} />
                    </span>
                  </div>
                ),
              },
              { title: "Type", minor: true, cell: ({ connection }) => authTypes[connection.auth.type ?? "none"] },
              { title: "Status", minor: true, cell: ({ status }) => <StatusPill status={status} /> },
              { title: "Actions", kind: "actions", cell: (standing) => <Actions standing={standing} /> },
            ]}
          />
        )}
      </LoadedList>
      <div className="readable">
        <Section
          title="OAuth providers"
          description="When you register a client with one, give it this redirect address."
        >
          <CallbackAddress />
        </Section>
      </div>
    </Page>
  );
}

function Actions({ standing }: { standing: Standing }) {
  const canWrite = useCan("write");
  const { connection } = standing;
  const { name } = connection;
  return (
    <div className="row tight">
      {canWrite && isStore(connection) && <AddActionsButton store={name} label="Add actions" small />}
      {canWrite && <ConnectButton standing={standing} />}
      {standing.endUsers && (
        <Opener button={(open) => <IconButton icon={Users} label={`Users of ${name}`} onClick={open} />}>
          {(close) => <ConnectedUsers name={name} onClose={close} />}
        </Opener>
      )}
      {canWrite && (
        <>
          <Opener button={(open) => <IconButton icon={Pencil} label={`Edit ${name}`} onClick={open} />}>
            {(close) => <ConnectionDialog stored={connection} onClose={close} />}
          </Opener>
          <DeleteButton
            verb="Delete"
            what={name}
            onConfirm={() => api.DELETE("/api/v1/connections/{name}", named(name))}
          >
            Its credentials are forgotten, and so are those of its users.
          </DeleteButton>
        </>
      )}
    </div>
  );
}
