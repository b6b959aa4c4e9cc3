import { api, body, identified } from "../api/client";
import { usePages } from "../api/queries";
import { SelectField } from "../form/choices";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { inDays, lifeColumns, lifetimes } from "../settings/expiry";
import { ShownOnce } from "../settings/ShownOnce";
import { CreateButton, DeleteButton } from "../ui/actions";
import { Section } from "../ui/Page";
import { LoadedPages } from "../ui/states";
import { Table } from "../ui/Table";

export function OwnTokens({ agents }: { agents: string[] }) {
  const query = usePages(["own tokens"], (query) => api.GET("/api/v1/me/tokens", { params: { query } }));
  return (
    <Section
      plain
      title="Clients and tokens"
      description="Each acts as you. A token is for a client that cannot sign in."
      actions={
        <CreateButton label="New token" scope="self">
          {(close) => <NewToken agents={agents} onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedPages query={query} empty={<p className="muted">There are none yet.</p>}>
        {(tokens) => (
          <Table
            label="Clients and tokens"
            rows={tokens}
            rowKey={({ id }) => id}
            columns={[
              {
                title: "Name",
                kind: "fill",
                cell: ({ name, hint, signed_in }) => (
                  <>
                    <span className="strong">{name}</span>{" "}
                    <span className="muted">{signed_in ? "signed in" : `…${hint}`}</span>
                  </>
                ),
              },
              { title: "Agent", minor: true, cell: ({ agent }) => agent ?? "All yours" },
              ...lifeColumns,
              {
                title: "Actions",
                kind: "actions",
                cell: ({ id, name }) => (
                  <DeleteButton
                    verb="Revoke"
                    what={name}
                    onConfirm={() => api.DELETE("/api/v1/me/tokens/{id}", identified(id))}
                  >
                    It stops working at once.
                  </DeleteButton>
                ),
              },
            ]}
          />
        )}
      </LoadedPages>
    </Section>
  );
}

function NewToken({ agents, onClose }: { agents: string[]; onClose(): void }) {
  const form = useForm(
    { name: "", days: "90" } as { name: string; agent?: string; days: string },
    ({ days, ...token }) => body(api.POST("/api/v1/me/tokens", { body: { ...token, expires_at: inDays(days) } })),
  );
  if (form.result)
    return (
      <ShownOnce title="Token" secret={form.result.key} onClose={onClose}>
        Give it to your client in place of an API key.
      </ShownOnce>
    );
  return (
    <FormDialog title="New token" form={form} action="Create token" onClose={onClose}>
      <TextField bind={form.fields.at("name")} label="Name" placeholder="Laptop" />
      <div className="columns">
        <SelectField bind={form.fields.at("agent")} label="For the agent" unset="All yours" options={agents} />
        <SelectField<string> bind={form.fields.at("days")} label="Expires" options={lifetimes} />
      </div>
    </FormDialog>
  );
}
