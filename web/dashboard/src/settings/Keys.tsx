import { KeyRound } from "lucide-react";
import { ApiError, api, body, identified } from "../api/client";
import { agentsQuery, useNames, usePages } from "../api/queries";
import type { Schemas, Scope } from "../api/types";
import { CheckList, SelectField } from "../form/choices";
import { jsonObject } from "../form/codecs";
import { FormDialog } from "../form/Form";
import { ParsedField, TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { CreateButton, DeleteButton } from "../ui/actions";
import { Section } from "../ui/Page";
import { Empty, LoadedPages } from "../ui/states";
import { None, Table } from "../ui/Table";
import { inDays, lifeColumns, lifetimes } from "./expiry";
import { ShownOnce } from "./ShownOnce";

const scopes: Record<Scope, string> = {
  call: "Call tools and run agents.",
  work: "Declare and run function tools.",
  read: "Read definitions and every record.",
  write: "Change and test tools, agents and providers.",
  approve: "Decide approvals as staff.",
  skip_approval: "Pass approval prompts in automated runs.",
  admin: "Manage members and keys.",
};

export function Keys() {
  const query = usePages(["keys"], (query) => api.GET("/api/v1/keys", { params: { query } }));
  return (
    <Section
      plain
      title="API keys"
      description="For REST, MCP and the command line. Members' own tokens and signed-in clients are listed too."
      actions={
        <CreateButton label="New key" scope="admin">
          {(close) => <NewKey onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedPages
        query={query}
        empty={
          <Empty icon={KeyRound} title="No keys yet">
            Give each client its own, with no more scopes than it needs.
          </Empty>
        }
      >
        {(keys) => (
          <Table
            label="API keys"
            rows={keys}
            rowKey={({ id }) => id}
            columns={[
              {
                title: "Key",
                cell: ({ name, hint, signed_in }) => (
                  <>
                    <span className="strong">{name}</span>{" "}
                    <span className="method">{signed_in ? "signed in" : `…${hint}`}</span>
                  </>
                ),
              },
              { title: "Scopes", kind: "fill", cell: (key) => key.scopes.join(", ") },
              { title: "Agent", minor: true, cell: ({ agent }) => agent ?? <None /> },
              { title: "User", minor: true, cell: ({ member, user }) => member ?? user?.id ?? <None /> },
              ...lifeColumns,
              {
                title: "Actions",
                kind: "actions",
                cell: ({ id, name }) => (
                  <DeleteButton
                    verb="Revoke"
                    what={name}
                    onConfirm={() => api.DELETE("/api/v1/keys/{id}", identified(id))}
                  >
                    Whatever uses this key stops working at once.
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

function NewKey({ onClose }: { onClose(): void }) {
  const agents = useNames(agentsQuery);
  const form = useForm(
    { name: "", scopes: ["call"] } as Schemas["KeyRequest"] & { days?: string },
    async ({ days, ...request }) => {
      // The server would give such a key the call scope, which was unticked.
      if (!request.scopes)
        throw new ApiError(0, "a key needs a scope", [{ field: "scopes", message: "tick at least one" }]);
      return body(api.POST("/api/v1/keys", { body: { ...request, expires_at: inDays(days) } }));
    },
  );
  if (form.result)
    return (
      <ShownOnce title="API key" secret={form.result.key} onClose={onClose}>
        Send it as a bearer token.
      </ShownOnce>
    );
  const user = form.fields.at("user");
  return (
    <FormDialog title="New key" form={form} action="Create key" onClose={onClose}>
      <TextField bind={form.fields.at("name")} label="Name" placeholder="Storefront server" />
      <CheckList label="Scopes" options={Object.keys(scopes)} hints={scopes} bind={form.fields.at("scopes")} />
      <div className="columns">
        <SelectField bind={form.fields.at("agent")} label="Only for the agent" unset="Any agent" options={agents} />
        <TextField bind={user.at("id")} label="Only for the user" code placeholder="Any user" />
      </div>
      <SelectField<string> bind={form.fields.at("days")} label="Expires" unset="Never" options={lifetimes} />
      {user.value && (
        <ParsedField bind={user.at("claims")} codec={jsonObject} label="The user's claims" code rows={2} />
      )}
    </FormDialog>
  );
}
