import { useCan } from "../access/session";
import { readAgent } from "../api/queries";
import type { Agent } from "../api/types";
import { Radios } from "../form/choices";
import { Lens } from "../form/lens";
import { SaveBar } from "../form/SaveBar";
import { useEditor } from "../form/useEditor";
import { effects } from "../policy/decisions";
import { Replay } from "../policy/Replay";
import { Rules } from "../policy/Rules";
import { Vocabulary } from "../policy/Vocabulary";
import { Section } from "../ui/Page";
import { toast } from "../ui/toast";
import { saveAgent } from "./agents";
import { useFaults } from "./useFaults";

export function AgentRules({ stored }: { stored: Agent }) {
  const canWrite = useCan("write");
  const editor = useEditor(stored, async (value, base) => {
    const saved = await saveAgent(value, base);
    toast("Saved");
    return saved;
  });
  const typos = useFaults(editor.dirty ? editor.value : undefined);
  const agent = new Lens(editor.value, editor.update, [...editor.faults, ...typos]);
  const reach = { agent: stored.name };
  return (
    <>
      <fieldset className="stack readable" disabled={!canWrite}>
        <Section
          title="Rules for every tool"
          description="They hold for each call of this agent and each step of its workflows, beside the tool's own."
        >
          <Vocabulary>
            <Rules bind={agent.at("rules")} stored={stored.rules} reach={reach} />
          </Vocabulary>
        </Section>
        <Section
          title="After untrusted text"
          description="A web page or another person's message may try to instruct the model."
        >
          <Radios
            label="Once a conversation has read some, for each write"
            options={{
              user_approval: effects.user_approval,
              staff_approval: effects.staff_approval,
              deny: effects.deny,
              allow: "Allow",
            }}
            hints={{
              user_approval: "Always allow does not cover it.",
              allow: "Only the rules then stand between such text and your records.",
            }}
            value={editor.value.after_untrusted ?? "user_approval"}
            onChange={(effect) => agent.at("after_untrusted").set(effect)}
          />
        </Section>
        {canWrite && <Replay draft={{ agents: [editor.value] }} reach={reach} />}
      </fieldset>
      <SaveBar editor={editor} noun="agent" readLatest={() => readAgent(stored.name)} />
    </>
  );
}
