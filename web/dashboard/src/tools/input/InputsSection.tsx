import { X } from "lucide-react";
import type { Tool } from "../../api/types";
import { Check } from "../../form/choices";
import { jsonObject } from "../../form/codecs";
import { ParsedField, TextControl } from "../../form/inputs";
import { type Lens, Unparsed } from "../../form/lens";
import { AddName } from "../../form/Pairs";
import { IconButton } from "../../ui/Button";
import { Disclosure } from "../../ui/Disclosure";
import { Filter } from "../../ui/filters";
import { Section } from "../../ui/Page";
import { type Input, inputsOf, withInput, withoutInput } from "../inputSchema";
import { overrides, usedBy, withoutOverride } from "./parameterInputs";

const types = ["string", "number", "integer", "boolean", "array", "object"];

interface Props {
  description: string;
  declared: Lens<unknown>;
  output?: Lens<unknown>;
  http?: Lens<NonNullable<Tool["http"]>>;
  /** As the server generates it from the placeholders. */
  schema?: unknown;
}

/** Lists the generated inputs and the declared ones, and writes changes to the declared schema. */
export function InputsSection({ description, declared, output, http, schema }: Props) {
  const own = inputsOf(declared.value);
  const generated = inputsOf(schema);
  const inputs = [...new Map([...generated, ...own].map((input) => [input.name, input])).values()].map((input) => {
    const { required } =
      (overrides(http?.value, input.name) && generated.find(({ name }) => name === input.name)) || input;
    return { ...input, required };
  });
  const [url, used] = [http?.value?.url ?? "", usedBy(http?.value)];
  function declare(input: Input) {
    declared.update((old) => withInput(old, input));
    const switched = inputs.some(({ name, required }) => name === input.name && required !== input.required);
    if (switched) http?.update((old) => old && withoutOverride(old, input.name));
  }

  return (
    <Section title="Inputs" description={description}>
      <fieldset className="stack tight" disabled={declared.value instanceof Unparsed}>
        {inputs.map((input) => (
          <InputRow
            key={input.name}
            input={input}
            inPath={url.replace(/\?.*/, "").includes(`{${input.name}}`)}
            onChange={declare}
            onRemove={
              own.some(({ name }) => name === input.name) && !used.has(input.name)
                ? () => declared.update((old) => withoutInput(old, input.name))
                : undefined
            }
          />
        ))}
        {inputs.length === 0 && <p className="muted">No inputs yet.</p>}
        <AddName
          noun="input"
          taken={inputs.map(({ name }) => name)}
          onAdd={(name) => declare({ name, type: "string", description: "", required: true })}
        />
      </fieldset>
      <Disclosure title="Schemas as JSON" needed={declared.faults.length > 0 || Boolean(output?.faults.length)}>
        <ParsedField
          bind={declared}
          codec={jsonObject}
          label="Input schema"
          code
          rows={4}
          hint={`JSON Schema for ranges, patterns, choices and nested values.${http ? " It refines the placeholders." : ""}`}
        />
        {output && (
          <ParsedField
            bind={output}
            codec={jsonObject}
            label="Output schema"
            code
            rows={4}
            hint="Optional. Describes the result."
          />
        )}
      </Disclosure>
    </Section>
  );
}

function InputRow({
  input,
  inPath,
  onChange,
  onRemove,
}: {
  input: Input;
  inPath: boolean;
  onChange(input: Input): void;
  onRemove?(): void;
}) {
  return (
    <fieldset className="input-row" aria-label={`Input ${input.name}`}>
      <span className="name truncate" title={input.name}>
        {input.name}
      </span>
      <Filter
        label="Type"
        options={types}
        all={input.type ? undefined : "other"}
        value={input.type}
        onChange={(type = "") => onChange({ ...input, type })}
      />
      <TextControl
        label="What it is"
        hideLabel
        placeholder="What it is, for the model"
        text={input.description}
        onText={(description) => onChange({ ...input, description })}
      />
      <Check
        kind="switch"
        label="Required"
        checked={input.required || inPath}
        disabled={inPath}
        onChange={(required) => onChange({ ...input, required })}
      />
      {onRemove && <IconButton icon={X} label={`Remove ${input.name}`} onClick={onRemove} />}
    </fieldset>
  );
}
