import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Wrench } from "lucide-react";
import { useState } from "react";
import { useCan } from "../access/session";
import { toolsQuery } from "../api/queries";
import type { Agent, Attachment, ToolSummary } from "../api/types";
import { Check } from "../form/choices";
import { capitalise, matches, plural } from "../lib/format";
import { AttachServer, WholeServers } from "../mcp/WholeServers";
import { ApprovalPill, authTypes } from "../tools/vocabulary";
import { CreateButton } from "../ui/actions";
import { SearchBox } from "../ui/filters";
import { Pill } from "../ui/Pill";
import { Empty, Loaded, NoMatches } from "../ui/states";
import { None, PagedTable } from "../ui/Table";
import { toast } from "../ui/toast";
import { AddTool } from "./add/AddTool";
import { changeTools } from "./agents";
import { ConfigureButton } from "./ConfigureTool";
import { DeleteTool } from "./DeleteTool";

interface Row {
  attachment: Attachment;
  tool: ToolSummary;
}

export function AgentTools({ agent }: { agent: Agent }) {
  const query = useQuery(toolsQuery);
  const [search, setSearch] = useState<string>();
  const attachments = new Map(
    agent.tools?.filter(({ name }) => name).map((attachment) => [attachment.name, attachment]),
  );

  return (
    <>
      <div className="toolbar">
        {attachments.size > 0 && <SearchBox label="Search tools" value={search} onChange={setSearch} />}
        <span className="muted grow nowrap">{plural(attachments.size, "custom tool")}</span>
        <AttachServer agent={agent.name} />
        <CreateButton label="Add tool" scope="write">
          {(close) => <AddTool agent={agent} onClose={close} />}
        </CreateButton>
      </div>
      <WholeServers agent={agent} />
      <Loaded query={query}>
        {(tools) => {
          if (attachments.size === 0) {
            return (
              !agent.tools?.length && (
                <Empty icon={Wrench} title="No custom tools yet">
                  Add tools to let this agent act. What is built in is under{" "}
                  <Link to="/agents/$name/{-$tab}" params={{ name: agent.name, tab: "capabilities" }}>
                    Capabilities
                  </Link>
                  .
                </Empty>
              )
            );
          }
          const rows = tools.flatMap((tool) => {
            const attachment = attachments.get(tool.name);
            return attachment && matches(search ?? "", tool.name, tool.description) ? [{ tool, attachment }] : [];
          });
          return search && rows.length === 0 ? (
            <NoMatches what="tools" />
          ) : (
            <AttachedTable key={search} agent={agent.name} rows={rows} />
          );
        }}
      </Loaded>
    </>
  );
}

function AttachedTable({ agent, rows }: { agent: string; rows: Row[] }) {
  const canWrite = useCan("write");
  return (
    <PagedTable
      label="Custom tools"
      rows={rows}
      rowKey={({ tool }) => tool.name}
      columns={[
        {
          title: "Tool",
          cell: ({ tool: { name, changed }, attachment }) => (
            <div className="row">
              <Link to="/tools/$name" params={{ name }} className="name truncate" title={name}>
                {name}
              </Link>
              {attachment.pinned && <Pill>Pinned</Pill>}
              {changed && <Pill tone="amber">Changed</Pill>}
            </div>
          ),
        },
        {
          title: "Description",
          kind: "fill",
          minor: true,
          cell: ({ tool }) => (
            <span className="muted" title={tool.description}>
              {tool.description}
            </span>
          ),
        },
        { title: "Connection", minor: true, cell: ({ tool }) => <Connection tool={tool} /> },
        {
          title: "Approval",
          minor: true,
          cell: ({ tool, attachment: { controls } }) => (
            <ApprovalPill
              approvers={[tool.approval, controls?.approval]}
              rules={tool.rules + (controls?.rules?.length ?? 0)}
            />
          ),
        },
        {
          title: "Actions",
          kind: "actions",
          cell: ({ tool, attachment }) => (
            <div className="row">
              <OnSwitch agent={agent} attachment={attachment} disabled={!canWrite} />
              <ConfigureButton agent={agent} attachment={attachment} label="Configure" />
              {canWrite && <DeleteTool agent={agent} tool={tool} />}
            </div>
          ),
        },
      ]}
    />
  );
}

function Connection({ tool: { auth, connection, end_user } }: { tool: ToolSummary }) {
  return (
    <div className="row">
      {connection ?? (!end_user && (auth === "none" ? <None /> : authTypes[auth]))}
      {end_user && <Pill tone="accent">End user</Pill>}
    </div>
  );
}

function OnSwitch({ agent, attachment, disabled }: { agent: string; attachment: Attachment; disabled: boolean }) {
  const [wanted, setWanted] = useState<boolean>();
  const change = useMutation({
    mutationFn: (enabled: boolean) =>
      changeTools(agent, (tools) =>
        tools.map((other) => (other.name === attachment.name ? { ...other, enabled } : other)),
      ),
    onError: (error) => toast(`Not saved. ${capitalise(error.message)}`),
  });
  const enabled = attachment.enabled !== false;
  if (wanted === enabled && change.isSuccess) setWanted(undefined);
  function onChange(on: boolean) {
    setWanted(on);
    change.mutate(on, { onError: () => setWanted(undefined) });
  }
  const on = wanted ?? enabled;
  return <Check kind="switch" label={on ? "On" : "Off"} checked={on} disabled={disabled} onChange={onChange} />;
}
