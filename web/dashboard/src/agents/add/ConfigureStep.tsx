import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../../api/client";
import { replace } from "../../api/objects";
import type { Tool } from "../../api/types";
import { Faults, GroupFaults } from "../../form/Field";
import { FormDialog } from "../../form/Form";
import { TextField } from "../../form/inputs";
import { useForm } from "../../form/useForm";
import type { JsonObject } from "../../lib/json";
import { inputsOf } from "../../tools/inputSchema";
import { Section } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/states";
import { toast } from "../../ui/toast";
import { atAttachment, changeTools } from "../agents";
import { BoundInput, lookupFor } from "../BoundInput";
import type { Picked, StepProps } from "./Step";

export function ConfigureStep({ agent, picked, ...step }: StepProps & { agent: string; picked: Picked }) {
  const { tool, connector } = picked;
  const check = useQuery({
    queryKey: ["draft", tool],
    queryFn: () => body(api.POST("/api/v1/tools/check", { body: tool })),
    staleTime: "static",
    gcTime: 0,
  });
  // The tool stays stored when attaching it fails, so another try must not create it again.
  const [saved, setSaved] = useState<Tool>();
  const form = useForm<Pick<Tool, "name" | "description"> & { inputs?: JsonObject }, void>(
    { name: tool.name, description: tool.description },
    async ({ name, description, inputs }) => {
      const earlier = saved ?? (tool.version ? tool : undefined);
      const now = await (earlier
        ? replace("tools", earlier, { ...earlier, name, description })
        : body(api.POST("/api/v1/tools", { body: { ...tool, name, description } })));
      setSaved(now);
      await changeTools(agent, (tools) => [...tools, { name, inputs }]).catch(atAttachment);
      toast(`Added ${name}`);
      step.onClose();
    },
  );
  const bound = form.fields.at("inputs");

  return (
    <FormDialog
      onBack={saved ? undefined : step.onBack}
      onClose={step.onClose}
      title="Configure"
      size="drawer"
      form={form}
      action="Add tool"
    >
      <p className="muted">{picked.trail}</p>
      {tool.version && <Notice>Its name, description and connection hold for every agent that has this tool.</Notice>}
      <TextField bind={form.fields.at("name")} label="Name" code />
      <TextField
        bind={form.fields.at("description")}
        label="Description"
        rows={3}
        hint="The model reads it when it decides which tool to call."
      />
      <Section plain title="Inputs" description="The model neither sees nor changes a bound value.">
        <Loaded query={check}>
          {({ input_schema, errors }) => {
            const inputs = inputsOf(input_schema);
            if (errors) return <Faults faults={errors} />;
            if (inputs.length === 0) return <p className="muted">This tool has no inputs.</p>;
            return inputs.map((input) => (
              <BoundInput
                key={input.name}
                input={input}
                bind={bound.at(input.name)}
                lookup={lookupFor(input.name, tool, connector, bound.value)}
              />
            ));
          }}
        </Loaded>
        <GroupFaults of={bound} />
      </Section>
    </FormDialog>
  );
}
