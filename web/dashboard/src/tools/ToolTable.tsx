import { Link } from "@tanstack/react-router";
import type { ToolSummary } from "../api/types";
import { Pill } from "../ui/Pill";
import { None, PagedTable } from "../ui/Table";
import { updatedColumn } from "../ui/Time";
import { typeLabel } from "./toolTypes";
import { ApprovalPill, SafetyPill } from "./vocabulary";

export function ToolTable({ tools, hideToolbox }: { tools: ToolSummary[]; hideToolbox?: boolean }) {
  return (
    <PagedTable
      label="Tools"
      rows={tools}
      rowKey={(tool) => tool.name}
      columns={[
        {
          title: "Tool",
          kind: "fill",
          cell: ({ name, description }) => (
            <div className="lines">
              <Link to="/tools/$name" params={{ name }} className="row-link name truncate">
                {name}
              </Link>
              <span className="muted truncate">{description || "No description"}</span>
            </div>
          ),
        },
        {
          title: "Type",
          minor: true,
          cell: (tool) => (
            <>
              {typeLabel(tool.type)} <span className="method">{tool.method}</span>
            </>
          ),
        },
        !hideToolbox && {
          title: "Toolbox",
          minor: true,
          cell: ({ toolbox }) =>
            toolbox ? (
              <Link to="/toolboxes/$name" params={{ name: toolbox }}>
                {toolbox}
              </Link>
            ) : (
              <None />
            ),
        },
        {
          title: "Safety",
          cell: (tool) => (
            <div className="row tight">
              <SafetyPill safety={tool.safety} />
              {tool.changed && <Pill tone="amber">Changed</Pill>}
            </div>
          ),
        },
        {
          title: "Approval",
          minor: true,
          cell: (tool) => <ApprovalPill approvers={[tool.approval]} rules={tool.rules} />,
        },
        { title: "Agents", kind: "number", minor: true, cell: (tool) => tool.agents.length || <None /> },
        updatedColumn,
      ]}
    />
  );
}
