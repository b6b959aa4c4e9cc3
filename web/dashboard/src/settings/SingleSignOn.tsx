import { useQuery } from "@tanstack/react-query";
import { LogIn } from "lucide-react";
import { useSession } from "../access/session";
import { api } from "../api/client";
import { everything } from "../api/queries";
import type { Schemas } from "../api/types";
import { SelectField, SwitchField } from "../form/choices";
import { lines, words } from "../form/codecs";
import { ParsedField, SecretField, TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { Code } from "../ui/Code";
import { Disclosure } from "../ui/Disclosure";
import { AdminObjects } from "./AdminObjects";
import { roles } from "./Invitations";

type Provider = Schemas["SSOProvider"];

const { owner: _, ...lesserRoles } = roles;

export function SingleSignOn() {
  const query = useQuery({
    queryKey: ["sso providers"],
    queryFn: () => everything((query) => api.GET("/api/v1/sso_providers", { params: { query } })),
  });
  return (
    <AdminObjects<Provider>
      kind="sso_providers"
      title="Single sign-on"
      noun="provider"
      description="Members sign in through your OpenID provider, which can give them their role and their groups."
      icon={LogIn}
      without="Until there is one, members sign in with a password."
      deleted="Members who have no password can no longer sign in."
      query={query}
      columns={[
        { title: "Issuer", kind: "fill", cell: ({ issuer }) => <span className="muted">{issuer}</span> },
        { title: "Passwords", minor: true, cell: ({ required }) => (required ? "Refused" : "Allowed") },
      ]}
      blank={{ name: "", issuer: "", client_id: "" }}
      fields={(provider, stored) => <Fields provider={provider} stored={stored} />}
    />
  );
}

function Fields({ provider, stored }: { provider: Lens<Provider>; stored?: Provider }) {
  const { public_url, organisation, by_sso } = useSession();
  const proven = by_sso || stored?.required;
  return (
    <>
      <div className="columns">
        <TextField bind={provider.at("name")} label="Name" code placeholder="company" />
        <TextField bind={provider.at("label")} label="Label on the button" placeholder="Okta" />
      </div>
      <TextField bind={provider.at("issuer")} label="Issuer" code placeholder="https://login.example.com" />
      <div className="columns">
        <TextField bind={provider.at("client_id")} label="Client ID" code />
        <SecretField bind={provider.at("client_secret")} stored={Boolean(stored)} label="Client secret" />
      </div>
      <Code label="Redirect address to register" text={`${public_url}/api/v1/sso/${organisation}/callback`} />
      <div className="columns">
        <SelectField
          bind={provider.at("default_role")}
          label="Others join as"
          unset="Nobody else joins"
          options={lesserRoles}
        />
        <ParsedField bind={provider.at("domains")} codec={words} label="Email domains" placeholder="Any" />
      </div>
      <Disclosure title="Roles and groups from the provider">
        <div className="columns">
          <TextField bind={provider.at("groups_claim")} label="Groups claim" code placeholder="groups" />
          <ParsedField bind={provider.at("scopes")} codec={words} label="Further scopes" code placeholder="groups" />
        </div>
        <p className="hint">
          The provider's groups for each role, one a line. With any, each sign-in sets the member's role, yours too.
        </p>
        <div className="columns">
          {Object.entries(roles).map(([role, label]) => (
            <ParsedField key={role} bind={provider.at("roles").at(role)} codec={lines} rows={1} label={label} />
          ))}
        </div>
      </Disclosure>
      <SwitchField
        bind={provider.at("required")}
        label="Require single sign-on"
        disabled={!proven}
        hint={
          proven
            ? "Passwords no longer open this organisation."
            : "Sign in through it yourself first, so that you cannot lock yourself out."
        }
      />
    </>
  );
}
