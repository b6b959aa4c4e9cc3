import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { api, body } from "../api/client";
import type { Call } from "../api/types";
import { download } from "../lib/download";
import { asObject, tryParseJson } from "../lib/json";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/states";

export const madeDocument = ({ tool, status }: Call) => tool === "toolcrib_create_document" && status === "succeeded";

/** Saves the document that a call made. */
export function DocumentButton({ call: { agent = "", user, user_pool, conversation, content } }: { call: Call }) {
  const { file, name } = asObject(tryParseJson(content));
  const params = { path: { agent, id: String(file) }, query: { user, user_pool, conversation } };
  const saving = useMutation({
    mutationFn: async () =>
      download(await body(api.GET("/api/v1/agents/{agent}/files/{id}", { params, parseAs: "blob" })), String(name)),
  });
  return (
    <div>
      <Button small icon={Download} busy={saving.isPending} onClick={() => saving.mutate()}>
        Download {String(name)}
      </Button>
      <ErrorNotice error={saving.error} />
    </div>
  );
}
