import { AttachButton, AttachmentList } from "../agents/AttachmentList";
import { ModelFields } from "../agents/ModelFields";
import { SelectionFields } from "../agents/SelectionFields";
import { toolsQuery, useNames } from "../api/queries";
import type { WorkflowStep } from "../api/types";
import { ExpressionField } from "../editor/CodeControl";
import { Group, SelectField } from "../form/choices";
import { number } from "../form/codecs";
import { GroupFaults } from "../form/Field";
import { ParsedField, TextField } from "../form/inputs";
import { Lens } from "../form/lens";
import { Pairs } from "../form/Pairs";
import { MappedInputs } from "../tools/MappedInputs";
import { Disclosure } from "../ui/Disclosure";
import { Section } from "../ui/Page";

interface Props {
  step: Lens<WorkflowStep>;
  /** The name of a loop's element, if the step has one. */
  item: string[];
}

export const stepForms = {
  tool: { noun: "tool", blank: { tool: "" }, Fields: ToolStep },
  model: { noun: "model", blank: {}, Fields: ModelStep },
  require: { noun: "require", blank: { require: "" }, Fields: RequireStep },
  value: { noun: "value", blank: { value: "" }, Fields: ValueStep },
};

/** The field that tells a step's kind, and so stays when it is emptied. */
const kept = (text: Lens<string>) =>
  new Lens(text.value, (change) => text.update((old) => change(old) ?? ""), text.faults);

function ToolStep({ step, item }: Props) {
  const tools = useNames(toolsQuery);
  const undo = step.at("undo");
  return (
    <>
      <SelectField bind={kept(step.at("tool"))} label="Tool" options={tools} unset="Choose a tool" />
      <MappedInputs tool={step.value?.tool ?? ""} bind={step.at("inputs")} also={item} />
      <Loop step={step} />
      <Disclosure title="Undo" needed={Boolean(undo.value)}>
        <fieldset className="stack" aria-label="Undo">
          <SelectField
            bind={undo.at("tool")}
            label="Undo with"
            options={tools}
            unset="Nothing: the step stands"
            hint="Called if the workflow fails or is cancelled later. Its inputs read this step's answer as result."
            onChange={(tool) => undo.update((old) => (tool ? { ...old, tool } : undefined))}
          />
          {undo.value && <MappedInputs tool={undo.value.tool} bind={undo.at("inputs")} also={["result", ...item]} />}
          <GroupFaults of={undo} />
        </fieldset>
      </Disclosure>
    </>
  );
}

function ModelStep({ step }: Props) {
  const toolbox = step.at("toolbox");
  return (
    <>
      <TextField bind={step.at("prompt")} label="Prompt" rows={3} hint="A reply that is JSON is read as JSON." />
      <ModelFields model={step.at("model")} />
      <GroupFaults of={step.at("model")} />
      <Group label="What the model is shown">
        <p className="hint">All of args and steps, unless you name values here.</p>
        <Pairs bind={step.at("inputs")} noun="value" placeholder="steps.order" />
      </Group>
      <div className="card">
        <Section
          plain
          title="Toolbox node"
          description="The tools that the model has in this step."
          actions={<AttachButton tools={toolbox.at("tools")} />}
        >
          <AttachmentList tools={toolbox.at("tools")} owner="step" />
          {toolbox.value && <SelectionFields selection={toolbox.at("selection")} />}
        </Section>
      </div>
      <Loop step={step} />
    </>
  );
}

function RequireStep({ step }: Props) {
  return (
    <>
      <ExpressionField
        bind={kept(step.at("require"))}
        label="Must hold"
        placeholder='steps.order.status == "delivered"'
        hint="Otherwise the workflow stops, and undoes what it can."
      />
      <TextField bind={step.at("reason")} label="Reason" hint="What the caller is told when it stops." />
    </>
  );
}

function ValueStep({ step, item }: Props) {
  return (
    <>
      <ExpressionField bind={kept(step.at("value"))} label="Value" also={item} placeholder="size(args.skus)" />
      <Loop step={step} />
    </>
  );
}

function Loop({ step }: Pick<Props, "step">) {
  const [list, parallel] = [step.at("for_each"), step.at("parallel")];
  return (
    <Disclosure title="Repeat for a list" needed={Boolean(list.value ?? parallel.value)}>
      <div className="columns">
        <ExpressionField
          bind={list}
          label="For each"
          placeholder="args.skus"
          hint="Each element is read as item, and the result is a list."
        />
        <ParsedField
          bind={parallel}
          codec={number}
          label="At once"
          placeholder="1"
          hint="How many run, or wait for approval, together."
        />
      </div>
    </Disclosure>
  );
}
