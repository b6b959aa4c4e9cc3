import { SelectField } from "../form/choices";
import { type Codec, json, number } from "../form/codecs";
import type { Labelled } from "../form/Field";
import { ParsedField, TextField } from "../form/inputs";
import { Lens } from "../form/lens";
import type { Input } from "./inputSchema";

/** The value of one input, in the control that suits its type. */
export function ArgumentField({ input, bind, ...labelled }: Labelled & { input: Input; bind: Lens<unknown> }) {
  const placeholder = `${input.type || "JSON"}${input.required ? "" : ", optional"}`;
  if (input.options)
    return <SelectField {...labelled} bind={bind as Lens<string>} options={input.options} unset="Not set" />;
  switch (input.type) {
    case "string":
      return <TextField {...labelled} bind={bind as Lens<string>} placeholder={placeholder} code />;
    case "number":
    case "integer":
      return <ParsedField {...labelled} bind={bind} codec={number as Codec<unknown>} placeholder={placeholder} code />;
    case "boolean": {
      const choose = (word?: string) => bind.set(word && word === "true");
      const word = new Lens(bind.value?.toString(), (change) => choose(change(undefined)), bind.faults);
      return <SelectField {...labelled} bind={word} options={["true", "false"]} unset="Not set" />;
    }
    default:
      return <ParsedField {...labelled} bind={bind} codec={json} placeholder={placeholder} rows={2} code />;
  }
}
