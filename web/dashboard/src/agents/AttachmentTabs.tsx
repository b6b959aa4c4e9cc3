import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useCan } from "../access/session";
import { connectorsQuery, toolDetailsQuery, toolQuery } from "../api/queries";
import type { Attachment, Tool } from "../api/types";
import { SelectField, SwitchField } from "../form/choices";
import { GroupFaults } from "../form/Field";
import { TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { plural } from "../lib/format";
import type { JsonObject } from "../lib/json";
import { ApproverFields } from "../policy/ApproverFields";
import { FactFields } from "../policy/FactFields";
import { type Reach, Rules, titleOf } from "../policy/Rules";
import { Vocabulary } from "../policy/Vocabulary";
import { RedactionSection } from "../tools/context/RedactionSection";
import { ResponseFields } from "../tools/context/ResponseSection";
import { Limits } from "../tools/controls/governance";
import { inputsOf } from "../tools/inputSchema";
import { Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { BoundInput, lookupFor } from "./BoundInput";

const ownTabs = { input: "Input", controls: "Controls", context: "Context" };

type Tab = keyof typeof ownTabs | "test";

const tabOf = (field: string): Tab =>
  /^(controls|when)/.test(field) ? "controls" : field.startsWith("output") ? "context" : "input";

interface Props {
  name: string;
  attachment: Lens<Attachment>;
  stored?: Attachment;
  /** These three are for an agent's entry, which can be tried by itself. */
  reach?: Reach;
  trying?: ReactNode;
  test?: ReactNode;
}

/** What an agent, an app or a step says about a tool. All of it adds to the tool's own settings, and none loosens them. */
export function AttachmentTabs({ name, attachment, stored, reach, trying, test }: Props) {
  const canWrite = useCan("write");
  const [tab, setTab] = useState<Tab>("input");
  const tool = useQuery(toolQuery(name)).data;
  const details = useQuery(toolDetailsQuery(name));
  const [controls, output] = [attachment.at("controls"), attachment.at("output")];
  const { facts = [], rules = [], limits = [] } = tool?.controls ?? {};
  return (
    <Vocabulary
      schema={details.data?.input_schema}
      claims={details.data?.claims}
      facts={[...facts, ...(controls.value?.facts ?? [])]}
    >
      <Tabs
        label="Parts of the entry"
        tabs={(test ? { ...ownTabs, test: "Test" } : ownTabs) as Record<Tab, string>}
        selected={tab}
        onSelect={setTab}
        flagged={attachment.faults.map(({ field }) => tabOf(field))}
      >
        {tab !== "test" && (
          <fieldset className="stack loose" disabled={!canWrite}>
            {tab === "input" && (
              <>
                <Section plain title="Inputs" description="The model neither sees nor changes a bound value.">
                  <Loaded query={details}>
                    {({ input_schema }) => (
                      <BoundInputs
                        tool={tool}
                        schema={input_schema}
                        bound={attachment.at("inputs") as Lens<JsonObject>}
                      />
                    )}
                  </Loaded>
                </Section>
                <SwitchField
                  bind={attachment.at("pinned")}
                  label="Pinned"
                  hint="Offered to the model whatever the message, when tools are selected."
                />
              </>
            )}
            {tab === "controls" && (
              <>
                <TextField
                  bind={attachment.at("when")}
                  label="Offered only when"
                  code
                  placeholder="'finance' in auth.groups"
                  hint="For anyone else the tool is withheld, and not listed."
                />
                <SelectField
                  bind={controls.at("approval")}
                  label="Approval"
                  unset="As the tool says"
                  options={{ user: "Also ask the user", staff: "Also ask staff" }}
                />
                <ApproverFields bind={controls.at("approvers")} asked={controls.value?.approval === "staff"} />
                <Section plain title="Further facts" description={besides(facts.map(({ name }) => name))}>
                  <FactFields of={attachment} tool={name} />
                </Section>
                <Section plain title="Further rules" description={besides(rules.map(titleOf))}>
                  <Rules bind={controls.at("rules")} stored={stored?.controls?.rules} reach={reach} />
                </Section>
                <Section
                  plain
                  title="Further limits"
                  description={limits.length > 0 && `Beside the tool's ${plural(limits.length, "limit")}.`}
                >
                  <Limits bind={controls.at("limits")} />
                </Section>
                {trying}
              </>
            )}
            {tab === "context" && (
              <>
                <Section
                  plain
                  title="Response"
                  description={tool?.output?.fields && `The tool lets through only ${tool.output.fields.join(", ")}.`}
                >
                  <ResponseFields
                    fields={output.at("fields")}
                    tool={name}
                    whole="Send all that the tool lets through"
                  />
                </Section>
                <RedactionSection output={output} stored={stored?.output} plain />
              </>
            )}
          </fieldset>
        )}
        {/* A test stays, so that a builder can change a setting and run it again. */}
        <div hidden={tab !== "test"}>{test}</div>
      </Tabs>
    </Vocabulary>
  );
}

const besides = (names: string[]) => names.length > 0 && `Beside the tool's own: ${names.join(", ")}.`;

function BoundInputs({ tool, schema, bound }: { tool?: Tool; schema: unknown; bound: Lens<JsonObject> }) {
  const connectors = useQuery({ ...connectorsQuery, enabled: Boolean(tool?.connector) }).data;
  const connector = useCan("write") ? connectors?.find(({ name }) => name === tool?.connector?.app) : undefined;
  const inputs = inputsOf(schema, bound.value);
  if (inputs.length === 0) return <p className="muted">This tool has no inputs.</p>;
  return (
    <>
      {inputs.map((input) => (
        <BoundInput
          key={input.name}
          input={input}
          bind={bound.at(input.name)}
          lookup={tool && lookupFor(input.name, tool, connector, bound.value)}
        />
      ))}
      <GroupFaults of={bound} />
    </>
  );
}
