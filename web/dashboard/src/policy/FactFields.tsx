import { useQuery } from "@tanstack/react-query";
import { toolsQuery } from "../api/queries";
import type { Tool } from "../api/types";
import { ExpressionField } from "../editor/CodeControl";
import { SelectField } from "../form/choices";
import { TextControl } from "../form/inputs";
import { Lens } from "../form/lens";
import { Rows } from "../form/Rows";
import { readAs, useRenaming, withExpressions } from "../lib/expressions";
import { MappedInputs } from "../tools/MappedInputs";
import { isRead } from "../tools/vocabulary";
import { Disclosure } from "../ui/Disclosure";

/** A tool, or an agent's entry for one. */
type Governed = Pick<Tool, "controls" | "output">;

function withFactReadAs({ controls, output, ...rest }: Governed, from: string, to: string): Governed {
  const follow = (expression?: string) => readAs(expression, "facts", from, to);
  return {
    ...rest,
    controls: {
      ...controls,
      facts: controls?.facts?.map((fact) => withExpressions(fact, follow)),
      rules: controls?.rules?.map((rule) => ({ ...rule, when: follow(rule.when) ?? "" })),
      limits: controls?.limits?.map((limit) => ({ ...limit, sum: follow(limit.sum) })),
    },
    output: output && { ...output, require: follow(output.require), error_when: follow(output.error_when) },
  };
}

// No tool can have this name.
const computed = "=";

/** Edits the facts of a tool, or of an entry for it. Expressions follow one that is renamed. */
export function FactFields<T extends Governed>({ of, tool }: { of: Lens<T>; tool: string }) {
  // Every update below keeps the members that it does not know.
  const owner = of as unknown as Lens<Governed>;
  const facts = owner.at("controls").at("facts");
  const reads =
    useQuery(toolsQuery).data?.filter(
      ({ name, type, safety }) => isRead(safety) && type !== "event" && name !== tool,
    ) ?? [];
  const sources = {
    [computed]: "An expression",
    ...Object.fromEntries(reads.map(({ name }) => [name, name])),
  };
  const follow = useRenaming(facts.value?.map(({ name }) => name) ?? [], (from, to) =>
    owner.update((old) => old && withFactReadAs(old, from, to)),
  );
  return (
    <Rows bind={facts} noun="fact" blank={{ name: "", tool: "" }} ordered>
      {(fact, index) => {
        const { name = "", tool: read, when, for_each } = fact.value ?? {};
        const item = for_each ? ["item"] : [];
        const choose = (source = "") =>
          fact.update((old) => ({
            name,
            ...old,
            ...(source === computed ? { tool: undefined, inputs: undefined } : { tool: source, value: undefined }),
          }));
        return (
          <>
            <div className="columns">
              <TextControl
                label="Fact name"
                code
                placeholder="order"
                text={name}
                faults={fact.at("name").faults}
                onText={(typed) => {
                  fact.at("name").set(typed);
                  follow(index, typed);
                }}
              />
              <SelectField
                bind={new Lens(read ?? computed, (change) => choose(change(read)), fact.faults, "tool")}
                label="Comes from"
                unset="Choose a tool that reads"
                options={sources}
              />
            </div>
            {read === undefined ? (
              <ExpressionField
                bind={fact.at("value")}
                label="Value"
                also={item}
                placeholder="facts.order.total > 100"
              />
            ) : (
              <MappedInputs tool={read} bind={fact.at("inputs")} also={item} />
            )}
            <Disclosure title="Condition and list" needed={Boolean(when ?? for_each)}>
              <div className="columns">
                <ExpressionField bind={fact.at("when")} label="Only when" placeholder="Always" />
                <ExpressionField
                  bind={fact.at("for_each")}
                  label="For each"
                  placeholder="facts.order.lines"
                  hint="The fact is then a list, and each element is read as item."
                />
              </div>
            </Disclosure>
          </>
        );
      }}
    </Rows>
  );
}
