import { useNavigate } from "@tanstack/react-router";
import { useCan } from "../access/session";
import { groupsQuery, readAgent, useNames } from "../api/queries";
import type { Agent, Schemas } from "../api/types";
import { Check, CheckList, SwitchField } from "../form/choices";
import { number } from "../form/codecs";
import { ParsedField, TextField } from "../form/inputs";
import { Lens } from "../form/lens";
import { Rows } from "../form/Rows";
import { SaveBar } from "../form/SaveBar";
import { useEditor } from "../form/useEditor";
import { AllowanceFields } from "../tools/controls/governance";
import { Section } from "../ui/Page";
import { toast } from "../ui/toast";
import { saveAgent } from "./agents";
import { BindPreview } from "./BindPreview";
import { ModelFields } from "./ModelFields";
import { SelectionFields, selects } from "./SelectionFields";

export function AgentSettings({ stored }: { stored: Agent }) {
  const navigate = useNavigate();
  const canWrite = useCan("write");
  const editor = useEditor(stored, async (value, base) => {
    const saved = await saveAgent(value, base);
    toast("Saved");
    if (saved.name !== base.name) {
      await navigate({
        to: "/agents/$name/{-$tab}",
        params: { name: saved.name, tab: "settings" },
        replace: true,
        ignoreBlocker: true,
      });
    }
    return saved;
  });
  const agent = new Lens(editor.value, editor.update, editor.faults);
  const model = agent.at("model");

  return (
    <>
      <div className="with-aside">
        <fieldset className="stack" disabled={!canWrite}>
          <Section title="Agent">
            <div className="columns">
              <TextField bind={agent.at("name")} label="Name" code hint="It is part of the REST and MCP addresses." />
              <TextField bind={agent.at("description")} label="Description" />
            </div>
            <TextField
              bind={agent.at("instructions")}
              label="Instructions"
              rows={6}
              placeholder="You help the customers of our shop with their orders."
            />
          </Section>
          <AccessSection bind={agent.at("access")} />
          <Section title="Model">
            <ModelFields model={model} />
            {model.value && (
              <div className="columns narrow">
                <ParsedField bind={model.at("temperature")} codec={number} label="Temperature" placeholder="Default" />
                <ParsedField bind={model.at("max_tokens")} codec={number} label="Reply tokens" placeholder="Default" />
                <ParsedField
                  bind={model.at("history_tokens")}
                  codec={number}
                  label="History tokens"
                  placeholder="60000"
                />
                <ParsedField bind={agent.at("max_steps")} codec={number} label="Steps in a turn" placeholder="20" />
              </div>
            )}
            {model.value && (
              <SwitchField bind={model.at("reasoning")} label="Ask for reasoning" hint="It is shown in the trace." />
            )}
            <SwitchField
              bind={agent.at("parallel_tool_calls")}
              fallback
              label="Call tools in parallel"
              hint="When the model asks for several, all start at once."
            />
          </Section>
          <Section title="Response settings" description="What the person in a chat sees of the agent's work.">
            <SwitchField bind={agent.at("response").at("hide_status")} label="Hide status messages" />
            <SwitchField bind={agent.at("response").at("hide_tool_name")} label="Hide the tool's name" />
          </Section>
          <Section title="Selection" description="Which of its tools the model sees.">
            <SelectionFields selection={agent.at("selection")} />
            {selects(editor.value.selection) && (
              <SwitchField
                bind={agent.at("selection").at("learn")}
                label="Learn from successful calls"
                hint="The redacted request behind each joins its tool's examples."
              />
            )}
          </Section>
          <Section title="Budgets" description="Caps on the summed invocation cost of this agent's calls.">
            <Rows bind={agent.at("budgets")} noun="budget" blank={{ max: 5, window: "24h", per: "user" }}>
              {(budget) => <AllowanceFields bind={budget} />}
            </Rows>
          </Section>
        </fieldset>
        {canWrite && <BindPreview agent={stored.name} unsaved={editor.dirty} />}
      </div>
      <SaveBar editor={editor} noun="agent" readLatest={() => readAgent(stored.name)} />
    </>
  );
}

function AccessSection({ bind }: { bind: Lens<Schemas["Access"]> }) {
  const names = useNames(groupsQuery);
  // With no group ticked it must stay closed, and not fall back to every member.
  const groups = new Lens<string[]>(
    bind.value?.groups,
    (change) => bind.update((old) => ({ groups: change(old?.groups) })),
    bind.at("groups").faults,
  );
  return (
    <Section title="Access" description="Which members may use it. API keys are not limited by this.">
      <Check
        kind="switch"
        label="Only some groups"
        hint={bind.value && !groups.value && "With no group, no member reaches it."}
        checked={Boolean(bind.value)}
        onChange={(on) => bind.set(on ? {} : undefined)}
      />
      {bind.value && names.length > 0 && <CheckList label="Groups" options={names} bind={groups} />}
    </Section>
  );
}
