import { useState } from "react";
import { Check } from "../../form/choices";
import { jsonObject } from "../../form/codecs";
import { ParsedField } from "../../form/inputs";
import { type Lens, unparsedFaults } from "../../form/lens";
import type { JsonObject } from "../../lib/json";
import { ArgumentField } from "../ArgumentField";
import { inputsOf } from "../inputSchema";

/** A call's arguments, as one field for each input or as JSON. */
export function Arguments({ bind, schema }: { bind: Lens<unknown>; schema: unknown }) {
  const [asJson, setAsJson] = useState(false);
  const inputs = inputsOf(schema, bind.value);
  return (
    <>
      {asJson ? (
        <ParsedField bind={bind} codec={jsonObject} label="Arguments" code rows={5} placeholder="{}" />
      ) : (
        inputs.map((input) => (
          <ArgumentField
            key={input.name}
            input={input}
            label={input.name}
            bind={(bind as Lens<JsonObject>).at(input.name)}
          />
        ))
      )}
      {!asJson && inputs.length === 0 && <p className="muted">There are no inputs.</p>}
      <Check
        kind="switch"
        label="Edit as JSON"
        checked={asJson}
        onChange={setAsJson}
        disabled={unparsedFaults(bind.value).length > 0}
      />
    </>
  );
}
