import { queryOptions, useQuery } from "@tanstack/react-query";
import { Fingerprint } from "lucide-react";
import { useCan } from "../access/session";
import { api, named, unchanged } from "../api/client";
import { agentsQuery, everything, useNames } from "../api/queries";
import type { Schemas } from "../api/types";
import { CheckList } from "../form/choices";
import { words } from "../form/codecs";
import { FormDialog } from "../form/Form";
import { ParsedField, TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { CreateButton, DeleteButton, OpenButton } from "../ui/actions";
import { Section } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { Table } from "../ui/Table";

type IdentityProvider = Schemas["IdentityProvider"];

export const identityProvidersQuery = queryOptions({
  queryKey: ["identity providers"],
  queryFn: () => everything((query) => api.GET("/api/v1/identity_providers", { params: { query } })),
});

export function IdentityProviders() {
  const canWrite = useCan("write");
  const query = useQuery(identityProvidersQuery);
  return (
    <Section
      plain
      title="Identity providers"
      description="Users who are not members sign their MCP clients in through these, and each call acts as that user."
      actions={
        <CreateButton label="Add identity provider" scope="write">
          {(close) => <ProviderDialog onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={Fingerprint} title="No providers yet">
            Members need none: Toolcrib signs their clients in itself.
          </Empty>
        }
      >
        {(providers) => (
          <Table
            label="Identity providers"
            rows={providers}
            rowKey={({ name }) => name}
            columns={[
              { title: "Provider", cell: ({ name }) => <span className="name">{name}</span> },
              {
                title: "Issuer",
                kind: "fill",
                minor: true,
                cell: ({ issuer }) => <span className="muted">{issuer}</span>,
              },
              { title: "Agents", cell: ({ agents }) => agents.join(", ") },
              canWrite && {
                title: "Actions",
                kind: "actions",
                cell: (provider) => (
                  <div className="row">
                    <OpenButton label="Edit">
                      {(close) => <ProviderDialog stored={provider} onClose={close} />}
                    </OpenButton>
                    <DeleteButton
                      verb="Delete"
                      what={provider.name}
                      onConfirm={() => api.DELETE("/api/v1/identity_providers/{name}", named(provider.name))}
                    >
                      Its tokens are refused at once.
                    </DeleteButton>
                  </div>
                ),
              },
            ]}
          />
        )}
      </LoadedList>
    </Section>
  );
}

function ProviderDialog({ stored, onClose }: { stored?: IdentityProvider; onClose(): void }) {
  const agents = useNames(agentsQuery);
  const form = useForm<IdentityProvider, void>(stored ?? { name: "", issuer: "", agents: [] }, async (body) => {
    await (stored
      ? api.PUT("/api/v1/identity_providers/{name}", { ...unchanged({ ...body, name: stored.name }), body })
      : api.POST("/api/v1/identity_providers", { body }));
    onClose();
  });
  const { fields } = form;
  return (
    <FormDialog title={`${stored ? "Edit" : "Add"} identity provider`} form={form} action="Save" onClose={onClose}>
      <TextField bind={fields.at("name")} label="Name" code placeholder="company" />
      <TextField
        bind={fields.at("issuer")}
        label="Issuer"
        code
        placeholder="https://login.example.com"
        hint="Exactly as its access tokens have it in iss. They must be JWTs."
      />
      <CheckList label="Agents that its users may reach" options={agents} bind={fields.at("agents")} />
      <div className="columns">
        <ParsedField bind={fields.at("scopes")} codec={words} label="Required scopes" code placeholder="None" />
        <TextField bind={fields.at("audience")} label="Audience" code placeholder="The agent's MCP address" />
        <TextField bind={fields.at("user_pool")} label="User pool" code hint="Name an app's pool to share its users." />
      </div>
      <TextField bind={fields.at("jwks_url")} label="JWKS URL" code placeholder="From the issuer's metadata" />
    </FormDialog>
  );
}
