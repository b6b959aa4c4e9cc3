import type { Schemas } from "../../api/types";
import { Check, Group, SelectField, SwitchField } from "../../form/choices";
import { TextField } from "../../form/inputs";
import type { Lens } from "../../form/lens";
import { Rows } from "../../form/Rows";
import { inputsOf } from "../inputSchema";
import { holdsClaim } from "./parameterInputs";

type Parameter = Schemas["Parameter"];

interface Props {
  label: string;
  noun: string;
  bind: Lens<Parameter[]>;
  /** Given for a query, in which a list or an object can be written in several styles. */
  schema?: unknown;
}

const styles = {
  form: "a=1&a=2, or a=1,2",
  space_delimited: "a=1 2",
  pipe_delimited: "a=1|2",
  deep_object: "a[key]=1",
};

export function Parameters({ label, noun, bind, schema }: Props) {
  const nested = inputsOf(schema)
    .filter(({ type }) => type === "array" || type === "object")
    .map(({ name }) => `{${name}}`);
  return (
    <Group label={label}>
      <Rows bind={bind} noun={noun} blank={{}}>
        {(row) => {
          const { name, value, style, secret } = row.value ?? {};
          const implied = name && `{${name}}`;
          return (
            <>
              <div className="parameter">
                <TextField bind={row.at("name")} label="Name" hideLabel code placeholder="Name" />
                <TextField
                  bind={row.at("value")}
                  label="Value"
                  hideLabel
                  code
                  type={secret ? "password" : undefined}
                  autoComplete={secret ? "new-password" : "off"}
                  placeholder={secret ? "Unchanged if empty" : (implied ?? "Value or {input}")}
                />
                <Check
                  kind="switch"
                  label="Secret"
                  checked={Boolean(secret)}
                  onChange={(on) => row.at("secret").set(on)}
                />
              </div>
              {row.value && holdsClaim(row.value) && (
                <SwitchField bind={row.at("required")} label="Needs the claim" fallback />
              )}
              {(style || nested.includes(value ?? implied ?? "")) && (
                <div className="columns">
                  <SelectField bind={row.at("style")} label="Written as" options={styles} fallback="form" />
                  {(style ?? "form") === "form" && (
                    <SwitchField
                      bind={row.at("explode")}
                      fallback
                      label="Repeat the name"
                      hint="Otherwise items are joined by commas."
                    />
                  )}
                </div>
              )}
            </>
          );
        }}
      </Rows>
    </Group>
  );
}
