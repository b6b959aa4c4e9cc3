import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useCan } from "../access/session";
import { api, hasStatus, unchanged } from "../api/client";
import { toolQuery, toolsQuery } from "../api/queries";
import type { Tool } from "../api/types";
import { FormDialog } from "../form/Form";
import { useForm } from "../form/useForm";
import { OpenButton } from "../ui/actions";
import { Dialog } from "../ui/Dialog";
import { Differences, differencesBetween } from "../ui/Differences";
import { Section } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { toast } from "../ui/toast";

/** The tools that are withheld because their server, or any server or worker, has changed them. */
export function ChangedTools({ server }: { server?: string }) {
  const changed = useQuery(toolsQuery).data?.filter((tool) => tool.changed && (!server || tool.mcp_server === server));
  if (!changed?.length) return null;
  return (
    <Section plain title="Changed tools" description="No agent gets these until a builder accepts the difference.">
      <PagedTable
        label="Changed tools"
        rows={changed}
        rowKey={({ name }) => name}
        columns={[
          {
            title: "Tool",
            kind: "fill",
            cell: ({ name }) => (
              <Link to="/tools/$name" params={{ name }} className="name">
                {name}
              </Link>
            ),
          },
          !server && { title: "Source", minor: true, cell: (tool) => tool.mcp_server ?? tool.worker },
          { title: "Agents", minor: true, cell: (tool) => tool.agents.join(", ") },
          { title: "Actions", kind: "actions", cell: ({ name }) => <ReviewButton name={name} /> },
        ]}
      />
    </Section>
  );
}

export const ChangeNotice = ({ name, by }: { name: string; by: "server" | "worker" }) => (
  <Notice tone="amber">
    <div className="row wrap">
      <p className="grow">Its {by} has changed this tool, so no agent gets it.</p>
      <ReviewButton name={name} />
    </div>
  </Notice>
);

const ReviewButton = ({ name }: { name: string }) => (
  <OpenButton label="Review change">{(close) => <Review name={name} onClose={close} />}</OpenButton>
);

function Review({ name, onClose }: { name: string; onClose(): void }) {
  const canWrite = useCan("write");
  // It is read once, and accepted only at that version, so that what is accepted is what was shown.
  const query = useQuery({ ...toolQuery(name), queryKey: ["tool review", name], staleTime: "static", gcTime: 0 });
  const tool = query.data;
  const form = useForm({}, async () => {
    await api.POST("/api/v1/tools/{name}/accept", unchanged({ name, version: tool?.version })).catch(async (error) => {
      if (!hasStatus(error, 412)) throw error;
      await query.refetch();
      throw new Error("not accepted, as its source or a builder has changed it again; this is the difference now");
    });
    toast(`${name} is back in use`);
    onClose();
  });
  const dialog = { title: `Change to ${name}`, size: "wide", onClose } as const;
  const source = tool?.mcp ?? tool?.function;
  const content = <Loaded query={query}>{() => <Change source={source} />}</Loaded>;
  return canWrite && source?.changed && !source.changed.gone ? (
    <FormDialog {...dialog} form={form} action="Accept change">
      {content}
    </FormDialog>
  ) : (
    <Dialog {...dialog}>{content}</Dialog>
  );
}

function Change({ source }: { source: Tool["mcp" | "function"] }) {
  if (!source?.changed) return <p>The accepted definition is offered again.</p>;
  if (source.changed.gone) return <p>The server no longer has this tool. Delete it, or wait for it to come back.</p>;
  return (
    <>
      <p className="muted">Models read this text, so look for instructions that do not belong in it.</p>
      <Differences differences={differencesBetween(source.pinned, source.changed)} whole />
    </>
  );
}
