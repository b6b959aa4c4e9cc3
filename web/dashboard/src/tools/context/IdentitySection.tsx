import { toolboxesQuery, useNames } from "../../api/queries";
import type { Tool } from "../../api/types";
import { SelectField } from "../../form/choices";
import { TextField } from "../../form/inputs";
import type { Lens } from "../../form/lens";
import { Section } from "../../ui/Page";

export function IdentitySection({ tool }: { tool: Lens<Tool> }) {
  const toolboxes = useNames(toolboxesQuery);
  return (
    <Section title="Name and description" description="The model reads both when it decides which tool to call.">
      <div className="columns">
        <TextField bind={tool.at("name")} label="Name" code placeholder="get_order" />
        <SelectField bind={tool.at("toolbox")} label="Toolbox" options={toolboxes} unset="No toolbox" />
      </div>
      <TextField
        bind={tool.at("description")}
        label="Description"
        rows={3}
        placeholder="Looks up one order by its number. Use it when a customer asks where an order is."
        hint="Write for a model: say what the tool does, when to use it and when not to, and what it returns. Use the words that your users would."
      />
    </Section>
  );
}
