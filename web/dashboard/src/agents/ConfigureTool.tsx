import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useState } from "react";
import { useCan } from "../access/session";
import { toolDetailsQuery } from "../api/queries";
import type { Attachment } from "../api/types";
import { SelectField, SwitchField } from "../form/choices";
import { GroupFaults } from "../form/Field";
import { FormDialog } from "../form/Form";
import type { Lens } from "../form/lens";
import { useForm } from "../form/useForm";
import { type JsonObject, rebase } from "../lib/json";
import { Limits, Rules } from "../tools/controls/governance";
import { inputsOf } from "../tools/inputSchema";
import { OpenButton } from "../ui/actions";
import { Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { atAttachment, changeTools } from "./agents";
import { BoundInput } from "./BoundInput";

interface Props {
  agent: string;
  attachment: Attachment;
}

export const ConfigureButton = ({ label, ...props }: Props & { label: string }) => (
  <OpenButton label={label}>{(close) => <ConfigureTool {...props} onClose={close} />}</OpenButton>
);

/** Edits what one agent says about a tool: its bound inputs and its stricter controls. */
function ConfigureTool({ agent, attachment, onClose }: Props & { onClose(): void }) {
  const { name = "" } = attachment;
  const canWrite = useCan("write");
  const [base] = useState(attachment);
  const form = useForm(base, async (edited) => {
    await changeTools(agent, (tools) => {
      if (!tools.some((other) => other.name === name)) throw new Error(`Someone has taken ${name} from this agent.`);
      return tools.map((other) => (other.name === name ? rebase(base, edited, other) : other));
    }).catch(atAttachment);
    onClose();
  });

  return (
    <FormDialog
      title={`Configure ${name}`}
      size="drawer"
      form={form}
      action="Save"
      disabled={!canWrite}
      onClose={onClose}
    >
      <p className="muted">
        These settings hold for {agent} only. The request and its own controls are on{" "}
        <Link to="/tools/$name" params={{ name }} onClick={onClose}>
          the tool's page
        </Link>
        .
      </p>
      <AttachmentFields name={name} attachment={form.fields} />
    </FormDialog>
  );
}

export function AttachmentFields({ name, attachment }: { name: string; attachment: Lens<Attachment> }) {
  const canWrite = useCan("write");
  const details = useQuery(toolDetailsQuery(name));
  const controls = attachment.at("controls");
  const bound = attachment.at("inputs") as Lens<JsonObject>;
  return (
    <fieldset className="stack loose" disabled={!canWrite}>
      <SwitchField
        bind={attachment.at("pinned")}
        label="Pinned"
        hint="Offered to the model whatever the message, when tools are selected."
      />
      <Section plain title="Inputs" description="The model neither sees nor changes a bound value.">
        <Loaded query={details}>
          {({ input_schema }) => {
            const inputs = inputsOf(input_schema);
            return inputs.length > 0 ? (
              inputs.map((input) => <BoundInput key={input.name} input={input} bind={bound.at(input.name)} />)
            ) : (
              <p className="muted">This tool has no inputs.</p>
            );
          }}
        </Loaded>
        <GroupFaults of={bound} />
      </Section>
      <Section plain title="Stricter controls" description="They add to the tool's own, and cannot loosen them.">
        <SelectField
          bind={controls.at("approval")}
          label="Approval"
          unset="As the tool says"
          options={{ user: "Also ask the user", staff: "Also ask staff" }}
        />
        <Rules bind={controls.at("rules")} />
        <Limits bind={controls.at("limits")} />
      </Section>
    </fieldset>
  );
}
