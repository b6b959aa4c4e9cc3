import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { Wrench } from "lucide-react";
import { useCan } from "../access/session";
import { cache } from "../api/cache";
import { api, body } from "../api/client";
import { removeObject, replace } from "../api/objects";
import type { Workflow } from "../api/types";
import { ExpressionField } from "../editor/CodeControl";
import { TextField } from "../form/inputs";
import { Lens } from "../form/lens";
import { SaveBar } from "../form/SaveBar";
import { useEditor } from "../form/useEditor";
import { useObjectKey } from "../lib/hooks";
import { Vocabulary } from "../policy/Vocabulary";
import { InputsSection } from "../tools/input/InputsSection";
import { DeleteButton } from "../ui/actions";
import { Page, Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Tabs, tabIn } from "../ui/Tabs";
import { toast } from "../ui/toast";
import { VersionsButton } from "../ui/Versions";
import { Drawing } from "./Drawing";
import { RunPanel } from "./RunPanel";
import { Runs } from "./Runs";
import { Steps } from "./Steps";
import { readWorkflow, workflowQuery } from "./workflows";

const parent = <Link to="/workflows">Workflows</Link>;

const tabs = { steps: "Steps", runs: "Runs" };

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
  const search = useSearch({ strict: false });
  const tab = tabIn(tabs, search.tab);
  const show = (part: { tab?: string; run?: string }) =>
    navigate({ to: ".", search: (others: object) => ({ ...others, ...part }), replace: true, resetScroll: false });

  const fields = (
    <fieldset className="stack" disabled={!canWrite}>
      <Fields workflow={workflow} />
    </fieldset>
  );
  return (
    <Page
      title={isNew ? "New workflow" : stored.name}
      parent={parent}
      description={stored.description}
      actions={!isNew && <Actions stored={stored} />}
    >
      <div className="with-aside">
        <div className="stack">
          <Drawing steps={editor.value.steps} run={search.run} onClear={() => show({ run: undefined })} />
          {isNew ? (
            fields
          ) : (
            <Tabs
              label="Parts of the workflow"
              tabs={tabs}
              selected={tab}
              flagged={editor.faults.length > 0 ? ["steps"] : []}
              onSelect={(chosen) => show({ tab: chosen })}
            >
              {tab === "runs" ? <Runs workflow={stored.name} /> : fields}
            </Tabs>
          )}
        </div>
        {canCall && <RunPanel editor={editor} shown={search.run} onRun={(run) => show({ run })} />}
      </div>
      {canWrite && <SaveBar editor={editor} noun="workflow" readLatest={() => readWorkflow(stored.name)} />}
    </Page>
  );
}

const Fields = ({ workflow }: { workflow: Lens<Workflow> }) => (
  <>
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
      <Vocabulary schema={workflow.value?.input_schema} steps={workflow.value?.steps}>
        <ExpressionField
          bind={workflow.at("output")}
          label="Output expression"
          hideLabel
          rows={2}
          placeholder='{"refunded": has(steps.refund)}'
          hint="CEL. The result of the last step that ran, unless set."
        />
      </Vocabulary>
    </Section>
  </>
);

function Actions({ stored }: { stored: Workflow }) {
  const navigate = useNavigate();
  const canWrite = useCan("write");
  const { name } = stored;
  async function remove() {
    await removeObject("workflows", name);
    await navigate({ to: "/workflows", ignoreBlocker: true });
  }
  return (
    <>
      <VersionsButton kind="workflows" stored={stored} />
      {canWrite && (
        <>
          <Link to="/tools/new/$type" params={{ type: "workflow" }} search={{ source: name }} className="button">
            <Wrench /> Make it a tool
          </Link>
          <DeleteButton verb="Delete" what={name} onConfirm={remove}>
            Its steps' tools and its records are kept. Delete the tools that run it first.
          </DeleteButton>
        </>
      )}
    </>
  );
}
