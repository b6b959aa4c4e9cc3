import { useNavigate } from "@tanstack/react-router";
import { EmbedderField } from "../agents/SelectionFields";
import { api, body, unchanged } from "../api/client";
import type { KnowledgeBase } from "../api/types";
import { Radios } from "../form/choices";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";

const hints = {
  hybrid: "By keywords and embeddings, if a provider has them. It is sent every passage and query.",
  keyword: "Nothing is sent to a provider.",
};

export function BaseDialog({ stored, onClose }: { stored?: KnowledgeBase; onClose(): void }) {
  const navigate = useNavigate();
  const form = useForm<KnowledgeBase, void>(stored ?? { name: "" }, async (base) => {
    const { name } = await body(
      stored
        ? api.PUT("/api/v1/knowledge_bases/{name}", { ...unchanged({ ...base, name: stored.name }), body: base })
        : api.POST("/api/v1/knowledge_bases", { body: base }),
    );
    onClose();
    await navigate({ to: "/knowledge/$name", params: { name }, replace: Boolean(stored) });
  });
  const {
    fields,
    value: { mode = "hybrid" },
  } = form;
  return (
    <FormDialog
      title={stored ? "Edit knowledge base" : "New knowledge base"}
      form={form}
      action="Save"
      onClose={onClose}
    >
      <TextField bind={fields.at("name")} label="Name" code placeholder="help" />
      <TextField bind={fields.at("description")} label="Description" />
      <Radios
        label="Search"
        options={{ hybrid: "Hybrid", keyword: "Keyword" }}
        hints={hints}
        value={mode}
        onChange={(chosen) => fields.at("mode").set(chosen)}
      />
      {mode === "hybrid" && <EmbedderField bind={fields.at("provider")} />}
    </FormDialog>
  );
}
