import { api, unchanged } from "../api/client";
import type { Connection } from "../api/types";
import { lines } from "../form/codecs";
import { FormDialog } from "../form/Form";
import { ParsedField, TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { credentialTypes } from "../tools/vocabulary";
import { Disclosure } from "../ui/Disclosure";
import { AuthFields } from "./AuthFields";

export function ConnectionDialog({ stored, onClose }: { stored?: Connection; onClose(): void }) {
  const form = useForm<Connection, void>(stored ?? { name: "", hosts: [], auth: { type: "bearer" } }, async (body) => {
    await (stored
      ? api.PUT("/api/v1/connections/{name}", { ...unchanged({ ...body, name: stored.name }), body })
      : api.POST("/api/v1/connections", { body }));
    onClose();
  });
  const { fields } = form;
  return (
    <FormDialog
      title={stored ? "Edit connection" : "New connection"}
      size="drawer"
      form={form}
      action="Save"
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
    </FormDialog>
  );
}
