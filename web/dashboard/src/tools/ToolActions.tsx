import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate } from "@tanstack/react-router";
import { Bot, ChevronRight, FileCode, History, type LucideIcon, ScrollText, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useCan } from "../access/session";
import { api, named } from "../api/client";
import { toolDetailsQuery, usePages } from "../api/queries";
import type { Tool } from "../api/types";
import { Confirm } from "../form/Confirm";
import { plural } from "../lib/format";
import { Button, IconButton } from "../ui/Button";
import { ChangeList } from "../ui/ChangeList";
import { Code } from "../ui/Code";
import { Dialog, Opener } from "../ui/Dialog";
import { Empty, Loaded, LoadedPages } from "../ui/states";
import { toast } from "../ui/toast";

export const deleteQuestion = (name: string) =>
  `Are you sure you want to delete the tool '${name}'? This cannot be undone.`;

export const leavesOrganisation = (agents: string[]) =>
  `The tool leaves the organisation${agents.length > 0 ? `, and with it ${plural(agents.length, "agent")}: ${agents.join(", ")}` : ""}.`;

export function ToolActions({ tool: { name } }: { tool: Tool }) {
  const navigate = useNavigate();
  const canWrite = useCan("write");
  const details = useQuery(toolDetailsQuery(name));
  async function remove() {
    await api.DELETE("/api/v1/tools/{name}", named(name));
    await navigate({ to: "/tools", ignoreBlocker: true });
    toast("Tool deleted");
  }
  return (
    <>
      <Drawer title="Versions" icon={History}>
        <Versions name={name} />
      </Drawer>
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

function Drawer({ title, icon, children }: { title: string; icon: LucideIcon; children: ReactNode }) {
  return (
    <Opener
      button={(open) => (
        <Button icon={icon} onClick={open}>
          {title}
        </Button>
      )}
    >
      {(close) => (
        <Dialog title={title} size="drawer" onClose={close}>
          {children}
        </Dialog>
      )}
    </Opener>
  );
}

function Versions({ name }: { name: string }) {
  const versions = usePages(["tool versions", name], (query) =>
    api.GET("/api/v1/tools/{name}/versions", { params: { path: { name }, query } }),
  );
  return (
    <LoadedPages query={versions} empty={<Empty icon={History} title="No versions on record" />}>
      {(changes) => <ChangeList changes={changes} title={(change) => `Version ${change.version}`} expanded />}
    </LoadedPages>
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
