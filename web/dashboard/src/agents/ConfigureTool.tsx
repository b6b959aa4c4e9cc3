import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { useCan } from "../access/session";
import { agentQuery, toolDetailsQuery, toolQuery } from "../api/queries";
import type { Attachment } from "../api/types";
import { Confirm } from "../form/Confirm";
import { Lens } from "../form/lens";
import { useEditor } from "../form/useEditor";
import { capitalise } from "../lib/format";
import { rebase } from "../lib/json";
import { Replay } from "../policy/Replay";
import { TryOut } from "../tools/controls/TryOut";
import { withoutInputs } from "../tools/inputSchema";
import { TestPanel } from "../tools/test/TestPanel";
import { OpenButton } from "../ui/actions";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Disclosure } from "../ui/Disclosure";
import { AttachmentTabs } from "./AttachmentTabs";
import { atAttachment, changeTools, fromAttachment } from "./agents";
import { useFaults } from "./useFaults";

interface Props {
  agent: string;
  attachment: Attachment;
}

export const ConfigureButton = ({ label, ...props }: Props & { label: string }) => (
  <OpenButton label={label}>{(close) => <ConfigureTool {...props} onClose={close} />}</OpenButton>
);

/** Edits what one agent says about a tool, and tests the tool as that agent has it. */
function ConfigureTool({ agent, attachment, onClose }: Props & { onClose(): void }) {
  const { name = "" } = attachment;
  const canWrite = useCan("write");
  const [leaving, setLeaving] = useState(false);
  const tool = useQuery(toolQuery(name)).data;
  const details = useQuery(toolDetailsQuery(name)).data;
  const storedAgent = useQuery(agentQuery(agent)).data;
  const stored = { ...(storedAgent?.tools?.find((other) => other.name === name) ?? attachment), name };
  const editor = useEditor(stored, async (edited, base) => {
    const saved = await changeTools(agent, (tools) => {
      if (!tools.some((other) => other.name === name)) throw new Error(`Someone has taken ${name} from this agent.`);
      return tools.map((other) => (other.name === name ? rebase<Attachment>(base, edited, other) : other));
    }).catch(atAttachment);
    return { ...saved.tools?.find((other) => other.name === name), name };
  });
  const { value: entry, dirty, saving } = editor;
  const draft = storedAgent && {
    ...storedAgent,
    tools: storedAgent.tools?.map((other) => (other.name === name ? entry : other)),
  };
  const typos = fromAttachment(useFaults(dirty ? draft : undefined));
  const [reach, schema] = [{ agent, tool: name }, withoutInputs(details?.input_schema, entry.inputs)];
  const close = () => (dirty ? setLeaving(true) : onClose());

  const footer = (
    <>
      {saving.error && (
        <p className="grow field-error" role="alert">
          Not saved. {capitalise(saving.error.message)}
        </p>
      )}
      <Button onClick={onClose}>{dirty ? "Discard" : "Done"}</Button>
      {dirty && (
        <Button variant="primary" busy={saving.isPending} onClick={() => saving.mutate(entry, { onSuccess: onClose })}>
          Save
        </Button>
      )}
    </>
  );
  const trying = canWrite && (
    <>
      <Disclosure title="Try it out">
        <TryOut tool={name} draft={{ agent, entry }} schema={schema} />
      </Disclosure>
      {draft && <Replay plain draft={{ agents: [draft] }} reach={reach} />}
    </>
  );
  const test = canWrite && tool && (
    <TestPanel
      tool={tool}
      save={dirty ? () => saving.mutateAsync(entry).then(() => tool) : undefined}
      agent={agent}
      schema={schema}
      claims={details?.claims ?? []}
    />
  );
  return (
    <Dialog title={`Configure ${name}`} size="drawer" onClose={close} guarded footer={footer}>
      <p className="muted">
        These settings hold for {agent} only. They add to those on{" "}
        <Link
          to="/tools/$name"
          params={{ name }}
          target={dirty ? "_blank" : undefined}
          onClick={dirty ? undefined : onClose}
        >
          the tool's page
        </Link>
        , and cannot loosen them.
      </p>
      <AttachmentTabs
        name={name}
        attachment={new Lens(entry, editor.update, [...editor.faults, ...typos]) as Lens<Attachment>}
        stored={stored}
        reach={reach}
        trying={trying}
        test={test}
      />
      {leaving && (
        <Confirm
          title="Close without saving?"
          action="Discard and close"
          onConfirm={async () => onClose()}
          onClose={() => setLeaving(false)}
        >
          <p>Your changes to these settings will be lost.</p>
        </Confirm>
      )}
    </Dialog>
  );
}
