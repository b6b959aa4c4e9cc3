import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { Wrench } from "lucide-react";
import { useCan } from "../access/session";
import { cache } from "../api/cache";
import { api, body, named } from "../api/client";
import { replace } from "../api/objects";
import type { Workflow } from "../api/types";
import { TextField } from "../form/inputs";
import { Lens } from "../form/lens";
import { SaveBar } from "../form/SaveBar";
import { useEditor } from "../form/useEditor";
import { useObjectKey } from "../lib/hooks";
import { InputsSection } from "../tools/input/InputsSection";
import { DeleteButton } from "../ui/actions";
import { Page, Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { toast } from "../ui/toast";
import { RunPanel } from "./RunPanel";
import { Steps } from "./Steps";
import { readWorkflow, workflowQuery } from "./workflows";

const parent = <Link to="/workflows">Workflows</Link>;

export const NewWorkflowPage = () => <WorkflowEditor stored={{ name: "", steps: [] }} />;

export function WorkflowPage() {
  const { name } = useParams({ from: "/app/workflows/$name" });
  const query = useQuery(workflowQuery(name));
  const { key, rename } = useObjectKey(name);
  if (query.data) return <WorkflowEditor key={key} stored={query.data} onRename={rename} />;
  return (
    <Page title={name} parent={parent}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

function WorkflowEditor({ stored, onRename }: { stored: Workflow; onRename?(name: string): void }) {
  const navigate = useNavigate();
  const canWrite = useCan("write");
  const canCall = useCan("call");
  const isNew = !stored.version;
  const editor = useEditor(stored, async (value, base) => {
    const saved = await (isNew
      ? body(api.POST("/api/v1/workflows", { body: value }))
      : replace("workflows", base, value));
    cache.setQueryData(workflowQuery(saved.name).queryKey, saved);
    toast(isNew ? "Workflow created" : "Saved");
    if (saved.name !== base.name) {
      onRename?.(saved.name);
      await navigate({ to: "/workflows/$name", params: { name: saved.name }, replace: true, ignoreBlocker: true });
    }
    return saved;
  });
  const workflow = new Lens(editor.value, editor.update, editor.faults);

  return (
    <Page
      title={isNew ? "New workflow" : stored.name}
      parent={parent}
      description={stored.description}
      actions={canWrite && !isNew && <Actions name={stored.name} />}
    >
      <div className="with-aside">
        <fieldset className="stack" disabled={!canWrite}>
          <Section title="Workflow">
            <TextField bind={workflow.at("name")} label="Name" code placeholder="return_order" />
            <TextField
              bind={workflow.at("description")}
              label="Description"
              rows={2}
              hint="A model reads it when the workflow is one of its tools."
            />
          </Section>
          <InputsSection
            description="What the caller fills in. Steps read each as args.NAME."
            declared={workflow.at("input_schema")}
          />
          <Steps workflow={workflow} />
          <Section title="Output">
            <TextField
              bind={workflow.at("output")}
              label="Output expression"
              hideLabel
              code
              rows={2}
              placeholder='{"refunded": has(steps.refund)}'
              hint="CEL. The result of the last step that ran, unless set."
            />
          </Section>
        </fieldset>
        {canCall && <RunPanel editor={editor} />}
      </div>
      {canWrite && <SaveBar editor={editor} noun="workflow" readLatest={() => readWorkflow(stored.name)} />}
    </Page>
  );
}

function Actions({ name }: { name: string }) {
  const navigate = useNavigate();
  async function remove() {
    await api.DELETE("/api/v1/workflows/{name}", named(name));
    await navigate({ to: "/workflows", ignoreBlocker: true });
  }
  return (
    <>
      <Link to="/tools/new/$type" params={{ type: "workflow" }} search={{ source: name }} className="button">
        <Wrench /> Make it a tool
      </Link>
      <DeleteButton verb="Delete" what={name} onConfirm={remove}>
        Its steps' tools and its records are kept. Delete the tools that run it first.
      </DeleteButton>
    </>
  );
}
