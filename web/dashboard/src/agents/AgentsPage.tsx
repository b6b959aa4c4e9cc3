import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { Bot } from "lucide-react";
import { api, body } from "../api/client";
import { agentsQuery } from "../api/queries";
import type { Agent } from "../api/types";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { formatCount, humanise } from "../lib/format";
import { CreateButton } from "../ui/actions";
import { Page } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { None, PagedTable } from "../ui/Table";
import { updatedColumn } from "../ui/Time";
import { ModelFields } from "./ModelFields";

export function AgentsPage() {
  const query = useQuery(agentsQuery);
  return (
    <Page
      title="Agents"
      description="Each has its own tools, and is reached by chat, REST or MCP."
      actions={
        <CreateButton label="New agent" scope="write">
          {(close) => <NewAgent onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={Bot} title="No agents yet">
            Create one, give it tools, and try it in the test chat.
          </Empty>
        }
      >
        {(agents) => (
          <PagedTable
            label="Agents"
            rows={agents}
            rowKey={({ name }) => name}
            columns={[
              {
                title: "Agent",
                kind: "fill",
                cell: ({ name, description }) => (
                  <div className="lines">
                    <Link to="/agents/$name/{-$tab}" params={{ name }} className="row-link name truncate">
                      {name}
                    </Link>
                    <span className="muted truncate">{description}</span>
                  </div>
                ),
              },
              {
                title: "Model",
                minor: true,
                cell: ({ model }) =>
                  model ? (
                    <>
                      {model.name} <span className="muted">{model.provider}</span>
                    </>
                  ) : (
                    <None />
                  ),
              },
              { title: "Selection", minor: true, cell: ({ selection }) => humanise(selection?.mode ?? "all") },
              { title: "Tools", kind: "number", cell: ({ tools = [] }) => formatCount(tools.length) },
              updatedColumn,
            ]}
          />
        )}
      </LoadedList>
    </Page>
  );
}

function NewAgent({ onClose }: { onClose(): void }) {
  const navigate = useNavigate();
  const form = useForm<Agent, void>({ name: "" }, async (agent) => {
    const { name } = await body(api.POST("/api/v1/agents", { body: agent }));
    await navigate({ to: "/agents/$name/{-$tab}", params: { name } });
  });
  return (
    <FormDialog title="New agent" form={form} action="Create agent" onClose={onClose}>
      <TextField bind={form.fields.at("name")} label="Name" code placeholder="support" />
      <TextField
        bind={form.fields.at("description")}
        label="Description"
        placeholder="Answers customers' questions about their orders"
      />
      <ModelFields model={form.fields.at("model")} />
    </FormDialog>
  );
}
