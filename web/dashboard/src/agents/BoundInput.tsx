import { useState } from "react";
import { api } from "../api/client";
import { usePages } from "../api/queries";
import type { Schemas, Tool } from "../api/types";
import { Faults, Field } from "../form/Field";
import { Lens, Unparsed } from "../form/lens";
import { useSettled } from "../lib/hooks";
import { type JsonObject, parseJson } from "../lib/json";
import { ArgumentField } from "../tools/ArgumentField";
import type { Input } from "../tools/inputSchema";
import { Button } from "../ui/Button";
import { Filter } from "../ui/filters";
import { ErrorNotice } from "../ui/states";

/** Where an input's options come from. `chosen` holds the values of the other inputs. */
interface Lookup {
  connector: Schemas["Connector"];
  name: string;
  tool: Tool;
  chosen?: JsonObject;
}

/** The lookup that a connector's action has for an input, if any. */
export function lookupFor(input: string, tool: Tool, connector?: Schemas["Connector"], chosen?: JsonObject) {
  const name = connector?.actions.find(({ name }) => name === tool.connector?.action)?.lookups?.[input];
  return connector && name ? { connector, name, tool, chosen } : undefined;
}

interface Props {
  input: Input;
  bind: Lens<unknown>;
}

/** Stands for a value that is yet to be given, so that the form is refused rather than saved without it. */
const noValue = new Unparsed("", "needs a value, or else leave it to the agent");

/** One input, left to the agent or bound to a value. */
export function BoundInput({ input, bind: held, lookup }: Props & { lookup?: Lookup }) {
  const fixed = held.value !== undefined;
  const choose = (source?: string) => held.set(source === "value" ? noValue : undefined);
  const given = (value: unknown) => (value === noValue ? undefined : value);
  const bind = new Lens(
    given(held.value),
    (change) => held.update((old) => change(given(old)) ?? noValue),
    held.faults,
  );
  return (
    <fieldset className="bound-input" aria-label={`Input ${input.name}`}>
      <span className="name truncate" title={input.description || input.name}>
        {input.name}
      </span>
      <Filter
        label="Filled by"
        options={{ agent: "Left to the agent", value: "Bound to a value" }}
        value={fixed ? "value" : "agent"}
        onChange={choose}
      />
      {fixed && (lookup ? <LookedUp input={input} bind={bind} lookup={lookup} /> : <Typed input={input} bind={bind} />)}
    </fieldset>
  );
}

const Typed = ({ input, bind }: Props) => (
  <ArgumentField input={{ ...input, required: true }} bind={bind} label="Bound value" hideLabel />
);

function LookedUp({ input, bind, lookup }: Props & { lookup: Lookup }) {
  const [custom, setCustom] = useState(false);
  const needs = lookup.connector.lookups?.[lookup.name]?.needs ?? [];
  const given = needs.filter((name) => !(lookup.chosen?.[name] instanceof Unparsed));
  const inputs = useSettled(JSON.stringify(Object.fromEntries(given.map((name) => [name, lookup.chosen?.[name]]))));
  const missing = needs.filter((name) => !Object.hasOwn(parseJson(inputs) as JsonObject, name));
  return (
    <div className="stack tight">
      {custom ? (
        <Typed input={input} bind={bind} />
      ) : missing.length > 0 ? (
        <>
          <p className="hint">Bind {missing.join(" and ")} to see the options.</p>
          <Faults faults={bind.faults} />
        </>
      ) : (
        <Options bind={bind} lookup={lookup} inputs={inputs} />
      )}
      <div>
        <Button small onClick={() => setCustom(!custom)}>
          {custom ? "Choose from the list" : "Enter custom value"}
        </Button>
      </div>
    </div>
  );
}

function Options({ bind, lookup, inputs }: { bind: Lens<unknown>; lookup: Lookup; inputs: string }) {
  const path = { name: lookup.connector.name, lookup: lookup.name };
  const through = { connection: lookup.tool.auth?.name ?? "", base_url: lookup.tool.connector?.base_url };
  const query = usePages(["lookup", path, through, inputs], async ({ cursor }) => {
    const body = { ...through, cursor, inputs: parseJson(inputs) };
    const reply = await api.POST("/api/v1/connectors/{name}/lookups/{lookup}", { params: { path }, body });
    if (reply.data?.error) throw new Error(reply.data.error.message);
    return reply;
  });
  // An option's value is its JSON, so that a number stays one.
  const labels = new Map(query.data?.map(({ value, label }) => [JSON.stringify(value), label]));
  const selected = JSON.stringify(bind.value) ?? "";
  if (selected && !labels.has(selected)) labels.set(selected, selected);
  return (
    <>
      <Field label="Bound value" hideLabel faults={bind.faults}>
        {(control) => (
          <select
            {...control}
            value={selected}
            onChange={({ target }) => bind.set(target.value ? parseJson(target.value) : undefined)}
          >
            <option value="">{query.isPending ? "Loading…" : labels.size > 0 ? "Choose one" : "No options"}</option>
            {[...labels].map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        )}
      </Field>
      <ErrorNotice error={query.error} />
      {query.hasNextPage && (
        <div>
          <Button small busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            Load more options
          </Button>
        </div>
      )}
    </>
  );
}
