import { useQuery } from "@tanstack/react-query";
import { toolDetailsQuery } from "../api/queries";
import { ExpressionField } from "../editor/CodeControl";
import { Group } from "../form/choices";
import { GroupFaults } from "../form/Field";
import type { Lens } from "../form/lens";
import { ErrorNotice } from "../ui/states";
import { inputsOf } from "./inputSchema";

interface Props {
  tool: string;
  bind: Lens<Record<string, string>>;
  /** Names that only these expressions can read. */
  also: string[];
}

/** An expression for each input of a tool that a fact, a step or an undo calls. */
export function MappedInputs({ tool, bind, also }: Props) {
  const details = useQuery({ ...toolDetailsQuery(tool), enabled: tool !== "" });
  const declared = inputsOf(details.data?.input_schema);
  // A mapping that the tool has no input for is still sent, so it stays in sight.
  const names = new Set([...declared.map(({ name }) => name), ...Object.keys(bind.value ?? {})]);
  return (
    <>
      {names.size > 0 && (
        <Group label="Its inputs">
          <p className="hint">CEL, with text in quotes. args.?note leaves the input out when there is no note.</p>
          <div className="columns">
            {[...names].map((name) => {
              const input = declared.find((input) => input.name === name);
              return (
                <ExpressionField
                  key={name}
                  bind={bind.at(name)}
                  label={name}
                  also={also}
                  placeholder={input?.required ? "Required" : "Optional"}
                  hint={input?.description}
                />
              );
            })}
          </div>
        </Group>
      )}
      <GroupFaults of={bind} />
      <ErrorNotice error={details.error} />
    </>
  );
}
