import { useQuery } from "@tanstack/react-query";
import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import { AttachButton, AttachmentList } from "../agents/AttachmentList";
import { ModelFields } from "../agents/ModelFields";
import { SelectionFields } from "../agents/SelectionFields";
import { toolDetailsQuery, toolsQuery, useNames } from "../api/queries";
import type { Workflow, WorkflowStep } from "../api/types";
import { Group, SelectField } from "../form/choices";
import { GroupFaults } from "../form/Field";
import { TextControl, TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { Pairs } from "../form/Pairs";
import { useRenaming } from "../lib/expressions";
import { freeName } from "../lib/format";
import { inputsOf } from "../tools/inputSchema";
import { Button, IconButton } from "../ui/Button";
import { Section } from "../ui/Page";
import { ErrorNotice } from "../ui/states";
import { withStepReadAs } from "./stepNames";

export function Steps({ workflow }: { workflow: Lens<Workflow> }) {
  const steps = workflow.at("steps");
  const list = steps.value ?? [];
  const follow = useRenaming(
    list.map(({ name }) => name),
    (from, to) => workflow.update((old) => old && withStepReadAs(old, from, to)),
  );
  function rename(index: number, name: string) {
    steps.item(index).at("name").set(name);
    follow(index, name);
  }
  const add = (step: WorkflowStep) =>
    steps.set([
      ...list,
      {
        ...step,
        name: freeName(
          step.name,
          list.map(({ name }) => name),
        ),
      },
    ]);
  const move = (step: WorkflowStep, from: number, to: number) =>
    steps.set(list.toSpliced(from, 1).toSpliced(to, 0, step));
  return (
    <>
      {list.map((step, index) => {
        const bind = steps.item(index);
        const callsTool = step.tool !== undefined;
        const actions = (
          <div className="row tight">
            <IconButton
              icon={ArrowUp}
              label="Move up"
              disabled={index === 0}
              onClick={() => move(step, index, index - 1)}
            />
            <IconButton
              icon={ArrowDown}
              label="Move down"
              disabled={index === list.length - 1}
              onClick={() => move(step, index, index + 1)}
            />
            <IconButton icon={X} label="Remove step" onClick={() => steps.set(list.toSpliced(index, 1))} />
          </div>
        );
        return (
          <Section key={bind.path} title={`Step ${index + 1}: ${callsTool ? "tool" : "model"}`} actions={actions}>
            <div className="columns">
              <TextControl
                text={step.name ?? ""}
                onText={(name) => rename(index, name)}
                faults={bind.at("name").faults}
                label="Step name"
                code
                hint={`Later steps read its result as steps.${step.name ?? "NAME"}.`}
              />
              <TextField
                bind={bind.at("when")}
                label="Only when"
                code
                placeholder="Always"
                hint="CEL, such as args.amount > 0."
              />
            </div>
            {callsTool ? <ToolStep step={bind} /> : <ModelStep step={bind} />}
            <GroupFaults of={bind} />
          </Section>
        );
      })}
      <GroupFaults of={steps} />
      <div className="row wrap">
        <Button icon={Plus} onClick={() => add({ name: "step", tool: "" })}>
          Add tool step
        </Button>
        <Button icon={Plus} onClick={() => add({ name: "step" })}>
          Add model step
        </Button>
      </div>
    </>
  );
}

function ToolStep({ step }: { step: Lens<WorkflowStep> }) {
  const tools = useNames(toolsQuery);
  const tool = step.value?.tool ?? "";
  const details = useQuery({ ...toolDetailsQuery(tool), enabled: tool !== "" });
  const mapped = step.at("inputs");
  const declared = inputsOf(details.data?.input_schema);
  // A mapping that the tool has no input for is still sent, so it stays in sight.
  const names = new Set([...declared.map(({ name }) => name), ...Object.keys(mapped.value ?? {})]);
  return (
    <>
      <SelectField
        bind={step.at("tool")}
        label="Tool"
        options={tools}
        unset="Choose a tool"
        onChange={(name = "") => step.at("tool").set(name)}
      />
      {names.size > 0 && (
        <Group label="Its inputs">
          <p className="hint">
            CEL over args, auth and steps. Put text in quotes. args.?note leaves the input out when there is no note.
          </p>
          <div className="columns">
            {[...names].map((name) => {
              const input = declared.find((input) => input.name === name);
              return (
                <TextField
                  key={name}
                  bind={mapped.at(name)}
                  label={name}
                  code
                  placeholder={input?.required ? "Required" : "Optional"}
                  hint={input?.description}
                />
              );
            })}
          </div>
        </Group>
      )}
      <GroupFaults of={mapped} />
      <ErrorNotice error={details.error} />
    </>
  );
}

function ModelStep({ step }: { step: Lens<WorkflowStep> }) {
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
    </>
  );
}
