import { useQuery } from "@tanstack/react-query";
import { Link, useLocation, useNavigate } from "@tanstack/react-router";
import { useCan } from "../access/session";
import { api, named } from "../api/client";
import type { McpServer, Schemas } from "../api/types";
import { CallbackAddress } from "../connections/AuthFields";
import { ConnectButton } from "../connections/connecting";
import { connectionsQuery } from "../connections/connections";
import { Radios } from "../form/choices";
import { words } from "../form/codecs";
import { FormDialog } from "../form/Form";
import { ParsedField, SecretField, TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { authTypes } from "../tools/vocabulary";
import { OpenButton } from "../ui/actions";
import { Disclosure } from "../ui/Disclosure";
import { StatusPill } from "../ui/Pill";
import { wantsSignIn } from "./ServerStatus";
import { offersQuery } from "./servers";

/** How Toolcrib signs in to a server, with the way to set up its OAuth. */
export function ServerAccess({ server }: { server: McpServer }) {
  const canWrite = useCan("write");
  const { type = "none", name, end_user } = server.auth ?? {};
  const standing = useQuery(connectionsQuery).data?.find(
    ({ connection }) => type === "connection" && connection.name === name,
  );
  const navigate = useNavigate();
  // A server that has just been imported goes straight on to its sign-in, if it asks for one.
  const isNew = useLocation({ select: ({ hash }) => hash === "new" }) && canWrite && type === "none";
  const refusal = useQuery({ ...offersQuery(server.name), enabled: isNew }).data?.error;
  const moveOn = () => navigate({ to: ".", hash: "", replace: true });
  return (
    <div className="card row wrap">
      {isNew && refusal && wantsSignIn(refusal) && <OAuthDialog server={server} onClose={moveOn} />}
      <p className="grow">
        <span className="muted">Authentication: </span>
        {type === "connection" ? <Link to="/connections">{name}</Link> : authTypes[type]}
        {end_user && ", with each user's own account"}
      </p>
      {standing && !end_user && <StatusPill status={standing.status} />}
      {standing && !end_user && canWrite && <ConnectButton standing={standing} />}
      {canWrite && (
        <OpenButton label="Set up OAuth">{(close) => <OAuthDialog server={server} onClose={close} />}</OpenButton>
      )}
    </div>
  );
}

function OAuthDialog({ server, onClose }: { server: McpServer; onClose(): void }) {
  const form = useForm<Schemas["OAuthSetup"], void>({ end_user: server.auth?.end_user }, async (body) => {
    await api.POST("/api/v1/mcp_servers/{name}/oauth", { ...named(server.name), body });
    onClose();
  });
  const { fields } = form;
  return (
    <FormDialog title="Set up OAuth" form={form} action="Set up" onClose={onClose}>
      <p className="muted">Toolcrib finds the server's sign-in, registers there, and keeps it as a connection.</p>
      <Radios
        label="Who signs in"
        options={{ shared: "The organisation", own: "Each user" }}
        hints={{
          shared: "You sign in once, and every call uses that account.",
          own: "Each is asked at their first call.",
        }}
        value={form.value.end_user ? "own" : "shared"}
        onChange={(who) => fields.at("end_user").set(who === "own")}
      />
      <ParsedField
        bind={fields.at("scopes")}
        codec={words}
        label="Scopes"
        code
        hint="Those that the server asks for, unless set. In a later set-up they are added."
      />
      <Disclosure title="Use a client that you registered">
        <div className="columns">
          <TextField bind={fields.at("client_id")} label="Client ID" code />
          <SecretField bind={fields.at("client_secret")} label="Client secret" stored={false} />
        </div>
        <CallbackAddress />
      </Disclosure>
    </FormDialog>
  );
}
