import { useNavigate } from "@tanstack/react-router";
import { api, body } from "../api/client";
import { replace } from "../api/objects";
import type { McpServer } from "../api/types";
import { AuthFields } from "../connections/AuthFields";
import { SwitchField } from "../form/choices";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { Parameters } from "../tools/input/Parameters";
import { serverAuthTypes } from "../tools/vocabulary";

export function ServerDialog({ stored, onClose }: { stored?: McpServer; onClose(): void }) {
  const navigate = useNavigate();
  const form = useForm<McpServer, void>(stored ?? { name: "" }, async (server) => {
    const { name } = await (stored
      ? replace("mcp_servers", { ...server, name: stored.name }, server)
      : body(api.POST("/api/v1/mcp_servers", { body: server })));
    onClose();
    await navigate({ to: "/servers/$name", params: { name }, replace: Boolean(stored) });
  });
  const { fields } = form;
  return (
    <FormDialog title={stored ? "Edit server" : "Add server"} form={form} action="Save" onClose={onClose}>
      <TextField bind={fields.at("name")} label="Name" code placeholder="docs" />
      <TextField
        bind={fields.at("url")}
        label="Address"
        code
        required
        placeholder="https://mcp.example.com/mcp"
        hint="Streamable HTTP or HTTP+SSE. A stdio program can be named only in the operator's own config file."
      />
      <AuthFields auth={fields.at("auth")} types={serverAuthTypes} storedType={stored?.auth?.type} single />
      {!fields.at("auth").value && <p className="hint">If the server has its own OAuth, you set that up next.</p>}
      <Parameters label="Headers" noun="header" bind={fields.at("headers")} />
      <SwitchField
        bind={fields.at("shared")}
        label="All users share one session"
        hint="Only for a server that keeps nothing between calls. Otherwise each user has their own."
      />
    </FormDialog>
  );
}
