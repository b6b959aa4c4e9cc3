import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas, Tool } from "../../api/types";
import { ExpressionField } from "../../editor/CodeControl";
import { Check, Radios } from "../../form/choices";
import { lines, number, words } from "../../form/codecs";
import { ParsedField } from "../../form/inputs";
import type { Lens } from "../../form/lens";
import { Section } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/states";
import { covers, isUnder, type ResultField, resultFieldsQuery, unknownPaths, withField } from "./resultFields";

export function ResponseSection({ output, stored }: { output: Lens<Schemas["Output"]>; stored: Tool }) {
  return (
    <Section title="Response" description="Less text makes for quicker, cheaper and better answers.">
      <ResponseFields fields={output.at("fields")} tool={stored.version ? stored.name : ""} />
      <div className="columns">
        <ParsedField
          bind={output.at("max_characters")}
          codec={number}
          label="Longest result, in characters"
          placeholder="8000"
          hint="A longer one becomes a preview that the model can page through."
        />
        <ExpressionField
          bind={output.at("error_when")}
          label="Treat as an error when"
          also={["result"]}
          placeholder="result.ok == false"
          hint="In CEL, for an API that fails with a 200."
        />
      </div>
      {stored.http && (
        <ParsedField
          bind={output.at("headers")}
          codec={words}
          label="Headers to send too"
          code
          placeholder="X-Total-Count"
          hint="With spaces between them."
        />
      )}
    </Section>
  );
}

/** `whole` names the choice of no fields. */
export function ResponseFields({
  fields,
  tool,
  whole = "Send full response",
}: {
  fields: Lens<string[]>;
  tool: string;
  whole?: string;
}) {
  const [picking, setPicking] = useState(Boolean(fields.value));
  const partial = picking || Boolean(fields.value);
  function choose(mode: "full" | "partial") {
    setPicking(mode === "partial");
    if (mode === "full") fields.set(undefined);
  }
  return (
    <>
      <Radios
        label="What the model receives"
        options={{ full: whole, partial: "Send partial response" }}
        value={partial ? "partial" : "full"}
        onChange={choose}
      />
      {partial && (
        <>
          <FieldPicker tool={tool} fields={fields} />
          <ParsedField
            bind={fields}
            codec={lines}
            label="Fields to send"
            code
            rows={2}
            placeholder="lines.sku"
            hint="One path on each line. With none, nothing is left out."
          />
        </>
      )}
    </>
  );
}

function FieldPicker({ tool, fields }: { tool: string; fields: Lens<string[]> }) {
  const query = useQuery(resultFieldsQuery(tool, "test"));
  const picked = fields.value ?? [];
  return (
    <Loaded query={query}>
      {(tree) => {
        if (tree.length === 0)
          return <Notice>Run a test that returns JSON, and its fields appear here to tick.</Notice>;
        function toggle(path: string, on: boolean) {
          const paths = withField(picked, tree, path, on);
          fields.set(paths.length > 0 ? paths : undefined);
        }
        const unknown = unknownPaths(picked, tree);
        return (
          <>
            <fieldset className="tree" aria-label="Fields of the test result">
              <Branch fields={tree} picked={picked} onToggle={toggle} />
            </fieldset>
            {unknown.length > 0 && (
              <Notice tone="amber">No recent test's result has {unknown.join(", ")}. Check the spelling.</Notice>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Branch({
  fields,
  picked,
  onToggle,
}: {
  fields: ResultField[];
  picked: string[];
  onToggle(path: string, on: boolean): void;
}) {
  return (
    <ul>
      {fields.map(({ path, key, sample, children }) => (
        <li key={path}>
          <div className="row">
            <Check
              label={key}
              checked={covers(picked, path)}
              mixed={picked.some((other) => isUnder(other, path))}
              onChange={(on) => onToggle(path, on)}
            />
            <span className="grow muted truncate">{children.size === 0 && sample}</span>
          </div>
          {children.size > 0 && <Branch fields={[...children.values()]} picked={picked} onToggle={onToggle} />}
        </li>
      ))}
    </ul>
  );
}
