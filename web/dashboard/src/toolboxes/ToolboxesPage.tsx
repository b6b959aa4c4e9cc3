import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Boxes } from "lucide-react";
import { toolboxesQuery, toolsQuery } from "../api/queries";
import { formatCount } from "../lib/format";
import { CreateButton } from "../ui/actions";
import { Page } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { ToolboxDialog } from "./ToolboxDialog";

export function ToolboxesPage() {
  const query = useQuery(toolboxesQuery);
  const tools = useQuery(toolsQuery).data;
  const members = Map.groupBy(tools ?? [], (tool) => tool.toolbox);
  return (
    <Page
      title="Toolboxes"
      description="Groups of tools that an agent can be given in one step."
      actions={
        <CreateButton label="New toolbox" scope="write">
          {(close) => <ToolboxDialog onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={Boxes} title="No toolboxes yet">
            Make one for each API or team, such as orders or billing.
          </Empty>
        }
      >
        {(toolboxes) => (
          <PagedTable
            label="Toolboxes"
            rows={toolboxes}
            rowKey={({ name }) => name}
            columns={[
              {
                title: "Toolbox",
                cell: ({ name }) => (
                  <Link to="/toolboxes/$name" params={{ name }} className="row-link name">
                    {name}
                  </Link>
                ),
              },
              {
                title: "Description",
                kind: "fill",
                cell: ({ description }) => <span className="muted">{description}</span>,
              },
              {
                title: "Tools",
                kind: "number",
                cell: ({ name }) => tools && formatCount(members.get(name)?.length ?? 0),
              },
            ]}
          />
        )}
      </LoadedList>
    </Page>
  );
}
