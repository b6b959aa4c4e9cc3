import { Trash2 } from "lucide-react";
import { useState } from "react";
import { removeObject } from "../api/objects";
import type { ToolSummary } from "../api/types";
import { Confirm } from "../form/Confirm";
import { Radios } from "../form/choices";
import { deleteQuestion, leavesOrganisation } from "../tools/ToolActions";
import { IconButton } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { changeTools } from "./agents";

interface Props {
  agent: string;
  tool: ToolSummary;
}

export const DeleteTool = (props: Props) => (
  <Opener button={(open) => <IconButton icon={Trash2} label="Delete" onClick={open} />}>
    {(close) => <Question {...props} onClose={close} />}
  </Opener>
);

function Question({ agent, tool, onClose }: Props & { onClose(): void }) {
  const [from, setFrom] = useState<"agent" | "organisation">("agent");
  const remove = () =>
    from === "agent"
      ? changeTools(agent, (tools) => tools.filter(({ name }) => name !== tool.name))
      : removeObject("tools", tool.name);
  return (
    <Confirm title="Delete Tool?" action="Delete" onConfirm={remove} onClose={onClose}>
      <p>{deleteQuestion(tool.name)}</p>
      <Radios<typeof from>
        label="Delete from"
        options={{ agent: "This agent only", organisation: "The whole organisation" }}
        hints={{
          agent: `The tool leaves ${agent} only, and stays in the organisation.`,
          organisation: leavesOrganisation(tool.agents),
        }}
        value={from}
        onChange={setFrom}
      />
    </Confirm>
  );
}
