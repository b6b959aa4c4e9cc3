import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { FileUp } from "lucide-react";
import { useCan } from "../access/session";
import { api, named } from "../api/client";
import { applicationsQuery } from "../api/queries";
import { CreateButton, DeleteButton, OpenButton } from "../ui/actions";
import { Page } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { Time } from "../ui/Time";
import { ImportDrawer } from "./ImportDrawer";

export function ApplicationsPage() {
  const canWrite = useCan("write");
  const query = useQuery(applicationsQuery);
  return (
    <Page
      title="Custom applications"
      description="APIs imported from Swagger or OpenAPI. Each is a toolbox, and an app under an agent's Add tool."
      actions={
        <CreateButton label="Import" scope="write">
          {(close) => <ImportDrawer onImported={close} onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={FileUp} title="No applications yet">
            Import a spec from a file or a URL, and pick the operations that become tools.
          </Empty>
        }
      >
        {(applications) => (
          <PagedTable
            label="Custom applications"
            rows={applications}
            rowKey={({ name }) => name}
            columns={[
              {
                title: "Application",
                kind: "fill",
                cell: ({ name, title }) => (
                  <div className="lines">
                    <Link to="/toolboxes/$name" params={{ name }} className="name truncate">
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
                cell: (application) => (
                  <div className="row">
                    <OpenButton label="Import again">
                      {(close) => <ImportDrawer earlier={application} onImported={close} onClose={close} />}
                    </OpenButton>
                    <DeleteButton
                      verb="Forget"
                      what={application.name}
                      onConfirm={() => api.DELETE("/api/v1/applications/{name}", named(application.name))}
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
