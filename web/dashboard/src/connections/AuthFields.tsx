import { useSession } from "../access/session";
import type { Auth } from "../api/types";
import { type Options, SelectField } from "../form/choices";
import { settings, words } from "../form/codecs";
import { GroupFaults } from "../form/Field";
import { ParsedField, SecretField, TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { Code } from "../ui/Code";
import { AuthExtras, CertificateFields, type Secrecy } from "./AuthExtras";
import { ConnectionPicker } from "./ConnectionPicker";

interface Props {
  auth: Lens<Auth>;
  /** The types to choose from. Without them the type is fixed. */
  types?: Options<NonNullable<Auth["type"]>>;
  storedType?: Auth["type"];
  /** Set for a connection, to which people can sign in. */
  signsIn?: boolean;
  /** A connection's `clear_secrets`. */
  cleared?: Lens<string[]>;
  /** Set where only one header or parameter can be sent. */
  single?: boolean;
}

export function AuthFields({ auth, types, storedType, signsIn, cleared, single }: Props) {
  const type = auth.value?.type ?? "none";
  const stored = type === storedType;
  const secret = { stored, cleared: stored ? cleared : undefined };
  const name = auth.at("name");
  function choose(type: Auth["type"]) {
    auth.set(type === "none" ? undefined : { type });
    cleared?.set(undefined);
  }
  return (
    <>
      <div className="columns">
        {types && (
          <SelectField bind={auth.at("type")} label="Auth type" options={types} fallback="none" onChange={choose} />
        )}
        {type === "api_key" && (
          <>
            <SelectField
              bind={auth.at("in")}
              label="Send in"
              options={{ header: "A header", query: "The query" }}
              fallback="header"
            />
            <TextField
              bind={name}
              label="Key name"
              code
              placeholder={auth.value?.in === "query" ? "api_key" : "X-API-Key"}
            />
            <SecretField bind={auth.at("key")} label="API key" {...secret} />
          </>
        )}
        {type === "bearer" && <SecretField bind={auth.at("token")} label="Token" {...secret} />}
        {type === "basic" && (
          <>
            <TextField bind={auth.at("username")} label="User name" code />
            <SecretField bind={auth.at("password")} label="Password" {...secret} />
          </>
        )}
        {type === "header" && (
          <>
            <TextField bind={name} label="Header name" code />
            <SecretField bind={auth.at("value")} label="Header value" {...secret} />
          </>
        )}
        {type === "end_user_token" && (
          <TextField
            bind={name}
            label="Header name"
            code
            placeholder="Authorization"
            hint="Users with no tool token are not offered this tool."
          />
        )}
      </div>
      {type === "oauth2" && <OAuthFields auth={auth} {...secret} signsIn={signsIn} />}
      {type === "jwt_bearer" && <ServiceAccountFields auth={auth} {...secret} />}
      {type === "aws_sigv4" && <AwsFields auth={auth} {...secret} />}
      {type === "certificate" && <CertificateFields auth={auth} {...secret} />}
      {type === "connection" && <ConnectionPicker auth={auth} />}
      {!single && type !== "none" && type !== "connection" && <AuthExtras auth={auth} stored={stored} />}
      <GroupFaults of={auth} />
    </>
  );
}

function OAuthFields({ auth, signsIn, ...secret }: Secrecy & Pick<Props, "signsIn">) {
  return (
    <>
      <div className="columns">
        <TextField bind={auth.at("client_id")} label="Client ID" code />
        <SecretField bind={auth.at("client_secret")} label="Client secret" {...secret} />
      </div>
      {signsIn && (
        <TextField
          bind={auth.at("authorize_url")}
          label="Authorization URL"
          code
          hint="People sign in here, with PKCE. Leave it empty for client credentials."
        />
      )}
      <TextField
        bind={auth.at("token_url")}
        label="Token URL"
        code
        hint={!signsIn && "Uses client credentials. For a person's sign-in, use a connection."}
      />
      <ParsedField bind={auth.at("scopes")} codec={words} label="Scopes" code hint="With spaces between them." />
      <ParsedField
        bind={auth.at("token_parameters")}
        codec={settings}
        label="Token parameters"
        code
        rows={1}
        placeholder="audience=orders"
        hint="Whatever else the token endpoint wants, one on each line."
      />
      {auth.value?.authorize_url && <CallbackAddress />}
    </>
  );
}

function ServiceAccountFields({ auth, ...secret }: Secrecy) {
  return (
    <>
      <div className="columns">
        <TextField bind={auth.at("client_id")} label="Account" code hint="client_email in a Google key file." />
        <TextField bind={auth.at("subject")} label="Act as" code hint="A user, if the account may act for them." />
      </div>
      <SecretField bind={auth.at("private_key")} label="Private key" rows={3} hint="As PEM." {...secret} />
      <TextField bind={auth.at("token_url")} label="Token URL" code placeholder="https://oauth2.googleapis.com/token" />
      <ParsedField bind={auth.at("scopes")} codec={words} label="Scopes" code hint="With spaces between them." />
    </>
  );
}

function AwsFields({ auth, ...secret }: Secrecy) {
  return (
    <>
      <div className="columns">
        <TextField bind={auth.at("access_key_id")} label="Access key ID" code />
        <SecretField bind={auth.at("secret_access_key")} label="Secret access key" {...secret} />
      </div>
      <div className="columns">
        <TextField bind={auth.at("region")} label="Region" code placeholder="eu-west-1" />
        <TextField bind={auth.at("service")} label="Service" code placeholder="execute-api" />
      </div>
      <SecretField bind={auth.at("session_token")} label="Session token" hint="Only for temporary keys." {...secret} />
    </>
  );
}

export const CallbackAddress = () => <Code label="OAuth callback address" text={useSession().oauth_callback_url} />;
