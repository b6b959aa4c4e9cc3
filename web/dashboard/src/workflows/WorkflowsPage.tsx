import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Plus, Workflow } from "lucide-react";
import { useCan } from "../access/session";
import { formatCount } from "../lib/format";
import { Page } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { updatedColumn } from "../ui/Time";
import { workflowsQuery } from "./workflows";

export function WorkflowsPage() {
  const query = useQuery(workflowsQuery);
  const create = useCan("write") && (
    <Link to="/new-workflow" className="button" data-variant="primary">
      <Plus /> New workflow
    </Link>
  );
  return (
    <Page
      title="Workflows"
      description="Ordered steps that run as one call, each under its own tool's controls."
      actions={create}
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={Workflow} title="No workflows yet">
            Chain tools and model steps, such as looking up an order and then refunding it.
          </Empty>
        }
      >
        {(workflows) => (
          <PagedTable
            label="Workflows"
            rows={workflows}
            rowKey={({ name }) => name}
            columns={[
              {
                title: "Workflow",
                kind: "fill",
                cell: ({ name, description }) => (
                  <div className="lines">
                    <Link to="/workflows/$name" params={{ name }} className="row-link name truncate">
                      {name}
                    </Link>
                    <span className="muted truncate">{description}</span>
                  </div>
                ),
              },
              { title: "Steps", kind: "number", cell: ({ steps }) => formatCount(steps.length) },
              updatedColumn,
            ]}
          />
        )}
      </LoadedList>
    </Page>
  );
}
