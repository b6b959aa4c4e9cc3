import { Play } from "lucide-react";
import { useState } from "react";
import { useCan } from "../access/session";
import { cache } from "../api/cache";
import { api, body } from "../api/client";
import { toolsQuery } from "../api/queries";
import type { Schemas, Workflow } from "../api/types";
import { Confirm } from "../form/Confirm";
import { Form } from "../form/Form";
import { UserFields } from "../form/UserFields";
import type { Editor } from "../form/useEditor";
import { useForm } from "../form/useForm";
import { Arguments } from "../tools/test/Arguments";
import { Outcome } from "../tools/test/Outcome";
import { isRead } from "../tools/vocabulary";
import { Button } from "../ui/Button";
import { Section } from "../ui/Page";
import { toolsOf } from "./workflows";

interface Props {
  editor: Editor<Workflow>;
  /** The run that the page shows. */
  shown?: string;
  onRun(call: string): void;
}

export function RunPanel({ editor, shown, onRun }: Props) {
  const [started, setStarted] = useState<string[]>([]);
  const [asking, setAsking] = useState<{ writes: string[]; run(): Promise<void> }>();
  const test = useCan("write");
  const isNew = !editor.base.version;

  const form = useForm<Schemas["WorkflowRequest"], void>({}, async (request) => {
    const { name, steps } = editor.dirty ? await editor.saving.mutateAsync(editor.value) : editor.value;
    async function run() {
      const params = { path: { name }, query: { wait: "0s" } };
      const { id } = await body(api.POST("/api/v1/workflows/{name}/runs", { params, body: { ...request, test } }));
      setStarted((earlier) => [...earlier, id]);
      onRun(id);
    }
    const used = toolsOf(steps);
    const writes = (await cache.fetchQuery({ ...toolsQuery, staleTime: 0 }))
      .filter((tool) => used.includes(tool.name) && !isRead(tool.safety))
      .map((tool) => tool.name);
    if (writes.length > 0) setAsking({ writes, run });
    else await run();
  });

  const footer = (
    <>
      <p className="grow hint">
        {isNew ? "Create the workflow to run it." : editor.dirty && "Saves your changes first."}
      </p>
      <Button type="submit" variant="primary" icon={Play} busy={form.pending} disabled={isNew}>
        Run
      </Button>
    </>
  );
  return (
    <aside className="aside" aria-label="Run">
      <Section title="Run" description="Each step is a real call, with its tool's rules and approval.">
        <Form form={form} footer={footer}>
          <Arguments bind={form.fields.at("arguments")} schema={editor.value.input_schema} />
          <UserFields bind={form.fields.at("user")} />
        </Form>
        {shown && <Outcome key={shown} id={shown} hasSteps own={started.includes(shown)} />}
      </Section>
      {asking && (
        <Confirm
          title="Run this workflow?"
          action="Run workflow"
          onConfirm={asking.run}
          onClose={() => setAsking(undefined)}
        >
          <p>It may change real data, through {asking.writes.join(", ")}.</p>
        </Confirm>
      )}
    </aside>
  );
}
