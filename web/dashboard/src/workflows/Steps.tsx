import { ArrowDown, ArrowUp, Plus, X } from "lucide-react";
import type { Workflow, WorkflowStep } from "../api/types";
import { ExpressionField } from "../editor/CodeControl";
import { GroupFaults } from "../form/Field";
import { TextControl } from "../form/inputs";
import type { Lens } from "../form/lens";
import { useRenaming } from "../lib/expressions";
import { freeName } from "../lib/format";
import { Vocabulary } from "../policy/Vocabulary";
import { Button, IconButton } from "../ui/Button";
import { Section } from "../ui/Page";
import { stepForms } from "./stepForms";
import { withStepReadAs } from "./stepNames";
import { kindOf } from "./workflows";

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
        const { noun, Fields } = stepForms[kindOf(step)];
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
          <Section key={bind.path} title={`Step ${index + 1}: ${noun}`} actions={actions}>
            <Vocabulary schema={workflow.value?.input_schema} steps={list.slice(0, index)}>
              <div className="columns">
                <TextControl
                  text={step.name ?? ""}
                  onText={(name) => rename(index, name)}
                  faults={bind.at("name").faults}
                  label="Step name"
                  code
                  hint={step.require === undefined && `Later steps read its result as steps.${step.name ?? "NAME"}.`}
                />
                <ExpressionField
                  bind={bind.at("when")}
                  label="Only when"
                  placeholder="Always"
                  hint="CEL, such as args.amount > 0."
                />
              </div>
              <Fields step={bind} item={step.for_each ? ["item"] : []} />
            </Vocabulary>
            <GroupFaults of={bind} />
          </Section>
        );
      })}
      <GroupFaults of={steps} />
      <div className="row wrap">
        {Object.values(stepForms).map(({ noun, blank }) => (
          <Button key={noun} icon={Plus} onClick={() => add({ name: "step", ...blank })}>
            Add {noun} step
          </Button>
        ))}
      </div>
    </>
  );
}
