import { Link } from "@tanstack/react-router";
import { useNames } from "../../api/queries";
import { SelectField } from "../../form/choices";
import { Section } from "../../ui/Page";
import { workflowsQuery } from "../../workflows/workflows";
import type { TypeFormProps } from "../toolTypes";

export function WorkflowForm({ tool }: TypeFormProps) {
  const workflows = useNames(workflowsQuery);
  const chosen = tool.at("workflow").at("name");
  return (
    <Section
      title="Steps"
      description="The tool has its workflow's inputs and description, and at least the safety level of its riskiest step."
    >
      <SelectField
        bind={chosen}
        label="Workflow"
        options={workflows}
        unset="Choose a workflow"
        hint={
          chosen.value ? (
            <Link to="/workflows/$name" params={{ name: chosen.value }}>
              Edit its steps
            </Link>
          ) : (
            <>
              Create one under <Link to="/workflows">Workflows</Link>.
            </>
          )
        }
      />
    </Section>
  );
}
