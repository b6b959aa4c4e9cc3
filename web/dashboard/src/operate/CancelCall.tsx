import { useQuery } from "@tanstack/react-query";
import { CircleStop } from "lucide-react";
import { useCan } from "../access/session";
import { api, body } from "../api/client";
import { toolsQuery } from "../api/queries";
import type { Call } from "../api/types";
import { Confirm } from "../form/Confirm";
import { Button } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { workflowsQuery } from "../workflows/workflows";

/** Cancels a call that waits, or a workflow between its steps. A request that has left cannot be called back. */
export function CancelCall({ call: { id, tool, status } }: { call: Call }) {
  const canWrite = useCan("write");
  const enabled = canWrite && (status === "running" || status === "pending");
  const tools = useQuery({ ...toolsQuery, enabled }).data?.filter(({ type }) => type === "workflow") ?? [];
  const workflows = useQuery({ ...workflowsQuery, enabled }).data ?? [];
  const hasSteps = [...tools, ...workflows].some(({ name }) => name === tool);
  if (!canWrite || !(status === "pending" || (status === "running" && hasSteps))) return null;
  const cancel = () => body(api.POST("/api/v1/calls/{id}/cancel", { params: { path: { id }, query: { wait: "0s" } } }));
  return (
    <Opener
      button={(open) => (
        <Button icon={CircleStop} onClick={open}>
          Cancel call
        </Button>
      )}
    >
      {(close) => (
        <Confirm title={`Cancel ${tool}?`} action="Cancel it" onConfirm={cancel} onClose={close}>
          <p>
            {hasSteps
              ? "No further step starts. Finished steps that have an undo are reversed, and the others stand."
              : "Nothing more is sent. What has been sent already is not undone."}
          </p>
        </Confirm>
      )}
    </Opener>
  );
}
