import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Server, X } from "lucide-react";
import { useCan } from "../access/session";
import { changeTools } from "../agents/agents";
import { toolsQuery, useNames } from "../api/queries";
import type { Agent, Attachment } from "../api/types";
import { SelectField } from "../form/choices";
import { words } from "../form/codecs";
import { FormDialog } from "../form/Form";
import { ParsedField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { plural } from "../lib/format";
import { OpenButton } from "../ui/actions";
import { Button, IconButton } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { Pill } from "../ui/Pill";
import { ErrorNotice } from "../ui/states";
import { serversQuery } from "./servers";

const isSame = (a: Attachment, b?: Attachment) => JSON.stringify(a) === JSON.stringify(b);

/** Gives an agent all that a server offers. It is not shown while there is no server. */
export function AttachServer({ agent }: { agent: string }) {
  const [canWrite, servers] = [useCan("write"), useNames(serversQuery)];
  if (!canWrite || servers.length === 0) return null;
  return (
    <Opener
      button={(open) => (
        <Button icon={Server} onClick={open}>
          Add MCP server
        </Button>
      )}
    >
      {(close) => <EntryDialog agent={agent} onClose={close} />}
    </Opener>
  );
}

function EntryDialog({ agent, stored, onClose }: { agent: string; stored?: Attachment; onClose(): void }) {
  const servers = useNames(serversQuery);
  const form = useForm<Attachment, void>(stored ?? { mcp_server: servers[0] }, async (entry) => {
    await changeTools(agent, (tools) =>
      stored ? tools.map((other) => (isSame(other, stored) ? entry : other)) : [...tools, entry],
    );
    onClose();
  });
  const { fields } = form;
  return (
    <FormDialog title={stored ? "Configure server" : "Add MCP server"} form={form} action="Save" onClose={onClose}>
      <p className="muted">
        The agent gets its tools, prompts, resources and instructions. What it adds later is off until you accept that.
      </p>
      <SelectField bind={fields.at("mcp_server")} label="Server" options={servers} />
      <ParsedField
        bind={fields.at("only")}
        codec={words}
        label="Only"
        code
        placeholder="read_* search"
        hint="All unless set."
      />
      <ParsedField bind={fields.at("except")} codec={words} label="Except" code placeholder="delete_*" />
    </FormDialog>
  );
}

/** The MCP servers that an agent has whole. */
export function WholeServers({ agent }: { agent: Agent }) {
  const canWrite = useCan("write");
  const entries = agent.tools?.filter(({ mcp_server }) => mcp_server) ?? [];
  const own = useQuery(toolsQuery).data?.filter((tool) => tool.agents.includes(agent.name)) ?? [];
  const given = (server: string) => own.filter((tool) => tool.mcp_server === server).length;
  const removing = useMutation({
    mutationFn: (entry: Attachment) =>
      changeTools(agent.name, (tools) => tools.filter((other) => !isSame(other, entry))),
  });
  return (
    <>
      {entries.map((entry) => {
        const { mcp_server: name = "", only, except, enabled } = entry;
        return (
          <article key={JSON.stringify(entry)} className="card row wrap" aria-label={`MCP server ${name}`}>
            <Server />
            <Link to="/servers/$name" params={{ name }} className="name truncate">
              {name}
            </Link>
            <span className="muted grow truncate">
              {[plural(given(name), "tool"), only && `only ${only.join(" ")}`, except && `except ${except.join(" ")}`]
                .filter(Boolean)
                .join(", ")}
            </span>
            {enabled === false && <Pill>Off</Pill>}
            {canWrite && (
              <>
                <OpenButton label="Configure">
                  {(close) => <EntryDialog agent={agent.name} stored={entry} onClose={close} />}
                </OpenButton>
                <IconButton icon={X} label={`Remove ${name}`} onClick={() => removing.mutate(entry)} />
              </>
            )}
          </article>
        );
      })}
      <ErrorNotice error={removing.error} />
    </>
  );
}
