import { useNavigate } from "@tanstack/react-router";
import { api, body } from "../api/client";
import { replace } from "../api/objects";
import type { Toolbox } from "../api/types";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";

/** Edits a toolbox, or creates one when none is given. */
export function ToolboxDialog({ stored, onClose }: { stored?: Toolbox; onClose(): void }) {
  const navigate = useNavigate();
  const form = useForm<Toolbox, void>(stored ?? { name: "" }, async (toolbox) => {
    const { name } = await (stored
      ? replace("toolboxes", { ...toolbox, name: stored.name }, toolbox)
      : body(api.POST("/api/v1/toolboxes", { body: toolbox })));
    onClose();
    await navigate({ to: "/toolboxes/$name", params: { name }, replace: Boolean(stored) });
  });
  return (
    <FormDialog
      title={stored ? "Edit toolbox" : "New toolbox"}
      form={form}
      action={stored ? "Save" : "Create toolbox"}
      onClose={onClose}
    >
      <TextField bind={form.fields.at("name")} label="Name" code placeholder="orders" />
      <TextField bind={form.fields.at("description")} label="Description" rows={2} />
    </FormDialog>
  );
}
