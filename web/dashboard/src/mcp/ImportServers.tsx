import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import { FormDialog } from "../form/Form";
import { SecretField, TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { plural } from "../lib/format";
import { Notice } from "../ui/states";
import { toast } from "../ui/toast";

const example = '{"mcpServers": {"wiki": {"url": "https://wiki.example.com/mcp"}}}';

interface Props {
  /** Is added in place of a text that the builder pastes. */
  registered?: Schemas["Registered"];
  onBack?(): void;
  onClose(): void;
}

/** Adds the remote servers of a client's JSON, and asks for whatever that leaves blank. */
export function ImportServers({ registered, onBack, onClose }: Props) {
  const navigate = useNavigate();
  const [blanks, setBlanks] = useState<Schemas["Variable"][]>([]);
  const [outcome, setOutcome] = useState<Schemas["ImportedServers"]>();
  const form = useForm<Schemas["ServerImport"], void>({ text: registered?.text ?? "" }, async (typed) => {
    const variables = Object.fromEntries(blanks.map(({ name }) => [name, typed.variables?.[name] ?? ""]));
    const result = await body(api.POST("/api/v1/mcp_servers/import", { body: { text: typed.text, variables } }));
    const { added, missing, notes } = result;
    setBlanks([...blanks, ...missing]);
    setOutcome(result);
    if (added.length === 0 || notes.length > 0) return;
    toast(`Added ${plural(added.length, "server")}`);
    onClose();
    const [name] = added;
    if (name && added.length === 1) await navigate({ to: "/servers/$name", params: { name }, hash: "new" });
  });
  const done = Boolean(outcome?.added.length);
  const title = registered ? `Add ${registered.title ?? registered.name}` : "Paste JSON";
  return (
    <FormDialog
      title={title}
      form={done ? { ...form, submit: onClose } : form}
      action={done ? "Done" : "Add"}
      onBack={onBack}
      onClose={onClose}
    >
      {registered ? (
        <p>
          Anyone can publish to a registry. Calls will go to <span className="name">{registered.url}</span>
        </p>
      ) : (
        !done && (
          <TextField
            bind={form.fields.at("text")}
            label="The servers, as Claude, Cursor or VS Code keep them"
            code
            rows={10}
            required
            placeholder={example}
            hint="Comments are fine. Credentials are stored encrypted."
          />
        )
      )}
      {done && <Notice>Added {outcome?.added.join(", ")}.</Notice>}
      {!done && blanks.length > 0 && <p className="muted">Fill in what is left blank. An empty header is left out.</p>}
      {!done &&
        blanks.map(({ name, server, hint }) => (
          <SecretField
            key={name}
            bind={form.fields.at("variables").at(name)}
            label={name}
            hint={hint ?? `For ${server}.`}
            stored={false}
          />
        ))}
      {outcome?.notes.map((note) => (
        <Notice key={note} tone="amber">
          {note}.
        </Notice>
      ))}
    </FormDialog>
  );
}
