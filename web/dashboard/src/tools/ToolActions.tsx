import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { Bot, ChevronRight, FileCode, ScrollText, Trash2 } from "lucide-react";
import { useCan } from "../access/session";
import { removeObject } from "../api/objects";
import { toolDetailsQuery } from "../api/queries";
import type { Tool } from "../api/types";
import { Confirm } from "../form/Confirm";
import { plural } from "../lib/format";
import { IconButton } from "../ui/Button";
import { Code } from "../ui/Code";
import { Drawer, Opener } from "../ui/Dialog";
import { Empty, Loaded } from "../ui/states";
import { toast } from "../ui/toast";
import { VersionsButton } from "../ui/Versions";

export const deleteQuestion = (name: string) =>
  `Are you sure you want to delete the tool '${name}'? This cannot be undone.`;

export const leavesOrganisation = (agents: string[]) =>
  `The tool leaves the organisation${agents.length > 0 ? `, and with it ${plural(agents.length, "agent")}: ${agents.join(", ")}` : ""}.`;

export function ToolActions({ tool }: { tool: Tool }) {
  const { name } = tool;
  const navigate = useNavigate();
  const canWrite = useCan("write");
  const details = useQuery(toolDetailsQuery(name));
  async function remove() {
    await removeObject("tools", name);
    await navigate({ to: "/tools", ignoreBlocker: true });
    toast("Tool deleted");
  }
  return (
    <>
      <VersionsButton kind="tools" stored={tool} />
      <Drawer title="Agents" icon={Bot}>
        <Loaded query={details}>{({ agents }) => <Agents agents={agents} />}</Loaded>
      </Drawer>
      <Drawer title="YAML" icon={FileCode}>
        <p className="muted">
          The saved tool as a config file for <code>toolcrib apply</code>. Secrets are left out.
        </p>
        <Loaded query={details}>{({ yaml }) => <Code label={`${name}.yaml`} text={yaml} whole />}</Loaded>
      </Drawer>
      <Link to="/calls" search={{ tool: name }} className="button">
        <ScrollText /> Calls
      </Link>
      {canWrite && (
        <Opener button={(open) => <IconButton icon={Trash2} label="Delete tool" onClick={open} />}>
          {(close) => (
            <Confirm title="Delete Tool?" action="Delete" onConfirm={remove} onClose={close}>
              <p>{deleteQuestion(name)}</p>
              <p className="muted">{leavesOrganisation(details.data?.agents ?? [])}</p>
            </Confirm>
          )}
        </Opener>
      )}
    </>
  );
}

function Agents({ agents }: { agents: string[] }) {
  if (agents.length === 0) {
    return (
      <Empty icon={Bot} title="No agent uses this tool">
        Open one of your <Link to="/agents">agents</Link> and choose Add tools.
      </Empty>
    );
  }
  return (
    <div className="list">
      {agents.map((name) => (
        <Link key={name} to="/agents/$name/{-$tab}" params={{ name }} className="choice">
          <Bot /> <span className="grow name">{name}</span> <ChevronRight />
        </Link>
      ))}
    </div>
  );
}
