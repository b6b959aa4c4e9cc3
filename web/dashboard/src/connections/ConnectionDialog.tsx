import { useState } from "react";
import { api, body, hasStatus, named, unchanged } from "../api/client";
import type { Connection } from "../api/types";
import { lines } from "../form/codecs";
import { FormDialog } from "../form/Form";
import { ParsedField, TextField } from "../form/inputs";
import { Conflict } from "../form/SaveBar";
import { useForm } from "../form/useForm";
import { rebase, same } from "../lib/json";
import { credentialTypes } from "../tools/vocabulary";
import { Disclosure } from "../ui/Disclosure";
import { Notice } from "../ui/states";
import { AuthFields } from "./AuthFields";

export function ConnectionDialog({ stored, onClose }: { stored?: Connection; onClose(): void }) {
  const [base, setBase] = useState(stored);
  const [theirs, setTheirs] = useState<Connection>();
  const form = useForm<Connection, void>(
    stored ?? { name: "", hosts: [], auth: { type: "bearer" } },
    async (edited) => {
      try {
        await (base
          ? api.PUT("/api/v1/connections/{name}", { ...unchanged(base), body: edited })
          : api.POST("/api/v1/connections", { body: edited }));
        onClose();
      } catch (error) {
        if (!base || !hasStatus(error, 412)) throw error;
        setTheirs(await body(api.GET("/api/v1/connections/{name}", named(base.name))));
      }
    },
  );
  const { fields } = form;
  function moveOnto(latest: Connection) {
    fields.update((mine) => rebase(base, mine, latest));
    setBase(latest);
  }
  const consequence = base && consequenceOf(base, form.value);
  return (
    <FormDialog
      title={stored ? "Edit connection" : "New connection"}
      size="drawer"
      form={form}
      action={consequence ? "Save anyway" : "Save"}
      onClose={onClose}
    >
      <div className="columns">
        <TextField bind={fields.at("name")} label="Name" code placeholder="crm" />
        <TextField bind={fields.at("description")} label="Description" />
      </div>
      <ParsedField
        bind={fields.at("hosts")}
        codec={lines}
        label="Hosts"
        code
        rows={2}
        placeholder="api.example.com"
        hint="It is sent nowhere else. One on each line: a host for HTTPS, or a scheme, host and port."
      />
      {consequence && <Notice tone="amber">{consequence}</Notice>}
      <AuthFields
        auth={fields.at("auth")}
        types={credentialTypes}
        storedType={stored?.auth.type}
        cleared={fields.at("clear_secrets")}
        signsIn
      />
      <p className="hint">
        Secrets are stored encrypted. A key, token or password can stay empty if only end users connect.
      </p>
      <Disclosure title="End users outside the widget" needed={fields.at("return_url").faults.length > 0}>
        <TextField
          bind={fields.at("return_url")}
          label="Return URL"
          code
          hint="Where they are sent once they have connected, with a code for your server to confirm."
        />
      </Disclosure>
      {base && theirs && (
        <Conflict editor={{ base, discard: onClose, moveOnto }} latest={theirs} onClose={() => setTheirs(undefined)} />
      )}
    </FormDialog>
  );
}

/** What saving would do to those who have signed in with OAuth. */
function consequenceOf(before: Connection, after: Connection): string | undefined {
  if (before.auth.type !== "oauth2") return undefined;
  const signedInUnder = ({ hosts, auth }: Connection) => [
    hosts?.toSorted(),
    auth?.type,
    auth?.token_url,
    auth?.client_id,
  ];
  if (!same(signedInUnder(before), signedInUnder(after)))
    return "Saving signs everyone out of this connection, as its hosts, token address or client have changed. Each must connect again.";
  if (after.auth.scopes?.some((scope) => !before.auth.scopes?.includes(scope)))
    return "A new scope takes a new sign-in. Each user is asked to connect again at their next call, and the shared account keeps its old scopes until you reconnect it.";
}
