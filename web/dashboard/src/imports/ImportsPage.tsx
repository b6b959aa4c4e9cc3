import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { FileUp } from "lucide-react";
import { useCan } from "../access/session";
import { api, named } from "../api/client";
import { importsQuery } from "../api/queries";
import { CreateButton, DeleteButton, OpenButton } from "../ui/actions";
import { Page } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { Time } from "../ui/Time";
import { ImportDrawer } from "./ImportDrawer";

export function ImportsPage() {
  const canWrite = useCan("write");
  const query = useQuery(importsQuery);
  return (
    <Page
      title="Imported APIs"
      description="From OpenAPI, Postman or GraphQL. Each is a toolbox, and is offered under an agent's Add tool."
      actions={
        <CreateButton label="Import" scope="write">
          {(close) => <ImportDrawer onImported={close} onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={FileUp} title="No imported APIs yet">
            Import a spec from a file or a URL, and pick the operations that become tools.
          </Empty>
        }
      >
        {(imports) => (
          <PagedTable
            label="Imported APIs"
            rows={imports}
            rowKey={({ name }) => name}
            columns={[
              {
                title: "API",
                kind: "fill",
                cell: ({ name, title, toolbox = name }) => (
                  <div className="lines">
                    <Link to="/toolboxes/$name" params={{ name: toolbox }} className="name truncate">
                      {name}
                    </Link>
                    <span className="muted truncate">{title}</span>
                  </div>
                ),
              },
              { title: "Base URL", minor: true, cell: ({ base_url }) => base_url },
              { title: "Imported", minor: true, cell: ({ imported_at }) => <Time at={imported_at} /> },
              canWrite && {
                title: "Actions",
                kind: "actions",
                cell: (imported) => (
                  <div className="row">
                    <OpenButton label="Import again">
                      {(close) => <ImportDrawer earlier={imported} onImported={close} onClose={close} />}
                    </OpenButton>
                    <DeleteButton
                      verb="Forget"
                      what={imported.name}
                      onConfirm={() => api.DELETE("/api/v1/applications/{name}", named(imported.name))}
                    >
                      Its tools and its connection stay, but a later import no longer updates them.
                    </DeleteButton>
                  </div>
                ),
              },
            ]}
          />
        )}
      </LoadedList>
    </Page>
  );
}
