import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { AppWindow } from "lucide-react";
import { api, body } from "../api/client";
import { everything } from "../api/queries";
import type { App } from "../api/types";
import { FormDialog } from "../form/Form";
import { useForm } from "../form/useForm";
import { CreateButton } from "../ui/actions";
import { Page } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { None, PagedTable } from "../ui/Table";
import { AppFields } from "./AppSettings";

export function AppsPage() {
  const query = useQuery({
    queryKey: ["apps"],
    queryFn: () => everything((query) => api.GET("/api/v1/apps", { params: { query } })),
  });
  return (
    <Page
      title="Apps"
      description="Each publishes an agent as a chat widget on your site."
      actions={
        <CreateButton label="New app" scope="write">
          {(close) => <NewApp onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={AppWindow} title="No apps yet">
            Create one, and put an agent on your site with one script tag.
          </Empty>
        }
      >
        {(apps) => (
          <PagedTable
            label="Apps"
            rows={apps}
            rowKey={({ name }) => name}
            columns={[
              {
                title: "App",
                cell: ({ name }) => (
                  <Link to="/apps/$name" params={{ name }} className="row-link name">
                    {name}
                  </Link>
                ),
              },
              { title: "Agent", cell: ({ agent }) => agent },
              { title: "Origins", kind: "fill", minor: true, cell: ({ origins }) => origins?.join(", ") ?? <None /> },
              { title: "Visitors", cell: ({ anonymous }) => (anonymous?.refused ? "Signed in only" : "Anyone") },
            ]}
          />
        )}
      </LoadedList>
    </Page>
  );
}

function NewApp({ onClose }: { onClose(): void }) {
  const navigate = useNavigate();
  const form = useForm<App, void>({ name: "", agent: "" }, async (app) => {
    const { name } = await body(api.POST("/api/v1/apps", { body: app }));
    await navigate({ to: "/apps/$name", params: { name } });
  });
  return (
    <FormDialog title="New app" form={form} action="Create app" onClose={onClose}>
      <AppFields app={form.fields} />
    </FormDialog>
  );
}
