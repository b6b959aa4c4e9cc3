import { api, body, named, unchanged } from "../api/client";
import type { Provider, Schemas } from "../api/types";
import { SelectField } from "../form/choices";
import { FormDialog } from "../form/Form";
import { SecretField, TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { formatMilliseconds, humanise } from "../lib/format";
import { Notice } from "../ui/states";

export const providerTypes = {
  openai: "OpenAI",
  anthropic: "Anthropic",
  gemini: "Gemini",
  openai_compatible: "OpenAI-compatible",
};

/** Edits a provider, or adds one when none is given. */
export function ProviderDialog({ stored, onClose }: { stored?: Provider; onClose(): void }) {
  const form = useForm<Provider, void>(stored ?? { name: "", type: "openai" }, async (provider) => {
    await (stored
      ? api.PUT("/api/v1/providers/{name}", { ...unchanged({ ...provider, name: stored.name }), body: provider })
      : api.POST("/api/v1/providers", { body: provider }));
    onClose();
  });
  const { fields, value } = form;
  const compatible = value.type === "openai_compatible";
  const cleared = fields.at("clear_secrets");
  function choose(type: Provider["type"] | undefined) {
    fields.at("type").set(type);
    cleared.set(undefined);
  }
  return (
    <FormDialog title={stored ? "Edit provider" : "Add provider"} form={form} action="Save" onClose={onClose}>
      <div className="columns">
        <TextField bind={fields.at("name")} label="Name" code placeholder="main" />
        <SelectField bind={fields.at("type")} label="Type" options={providerTypes} onChange={choose} />
      </div>
      <TextField
        bind={fields.at("base_url")}
        label="Base URL"
        code
        placeholder={compatible ? "http://localhost:11434/v1" : "The vendor's own"}
        hint={compatible && "For an internal address, start the server with --allow-address."}
      />
      <SecretField
        bind={fields.at("api_key")}
        label="API key"
        stored={Boolean(stored)}
        cleared={stored && compatible ? cleared : undefined}
        hint={compatible && "Only if the server asks for one."}
      />
      {(value.type !== "anthropic" || value.embedding_model) && (
        <TextField
          bind={fields.at("embedding_model")}
          label="Embedding model"
          code
          hint="Optional. Each tool's description is then sent to this provider."
        />
      )}
    </FormDialog>
  );
}

export function ProviderTest({ provider, onClose }: { provider: Provider; onClose(): void }) {
  const form = useForm({} as Schemas["ProviderTrial"], (trial) =>
    body(api.POST("/api/v1/providers/{name}/test", { ...named(provider.name), body: trial })),
  );
  return (
    <FormDialog title={`Test ${provider.name}`} form={form} action="Test connection" onClose={onClose}>
      <TextField
        bind={form.fields.at("model")}
        label="Model name"
        code
        hint={`It is sent one short message.${provider.embedding_model ? " The embedding model is tried too." : ""}`}
      />
      <div className="stack tight" role="status">
        {form.result?.items.map(({ part, ok, error, duration_ms }) => (
          <Notice key={part} tone={ok ? "green" : "red"}>
            {humanise(part)} {ok ? `answered in ${formatMilliseconds(duration_ms)}.` : `failed: ${error}`}
          </Notice>
        ))}
      </div>
    </FormDialog>
  );
}
