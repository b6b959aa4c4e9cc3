import { useQueries, useQuery } from "@tanstack/react-query";
import { createContext, type ReactNode, useState } from "react";
import { toolsQuery } from "../api/queries";
import type { Schemas } from "../api/types";
import { Names } from "../editor/CodeControl";
import { fieldsOf, pathsOf, resultFieldsQuery } from "../tools/context/resultFields";
import { inputsOf } from "../tools/inputSchema";

const always = ["args", "auth.user_id", "agent", "channel", "now"];

const inRules = [...["name", "type", "safety", "toolbox"].map((member) => `tool.${member}`), "conversation.labels"];

/** Takes the values that a try found, whose members are completed from then on. */
export const FoundFacts = createContext<(facts: Schemas["Fact"][]) => void>(() => {});

interface Props {
  schema?: unknown;
  claims?: string[];
  facts?: Schemas["Source"][];
  /** In a workflow, and in place of facts: the steps that can be read. */
  steps?: Schemas["Source"][];
  children: ReactNode;
}

/** Gives the expressions inside their names to complete. A fact's members are those of its tool's latest results. */
export function Vocabulary({ schema, claims = [], facts = [], steps, children }: Props) {
  const [variable, sources] = steps ? ["steps", steps] : ["facts", facts];
  const tools = useQuery(toolsQuery).data ?? [];
  const [found, setFound] = useState<Schemas["Fact"][]>([]);
  const read = [...new Set(sources.flatMap(({ tool }) => tool || []))];
  const results = useQueries({ queries: read.map((tool) => resultFieldsQuery(tool)) });
  const membersOf = ({ name, tool = "", for_each }: Schemas["Source"]) =>
    for_each
      ? []
      : pathsOf([
          ...(results[read.indexOf(tool)]?.data ?? []),
          ...fieldsOf([found.find((fact) => fact.name === name)?.value]),
        ]);
  const names = [
    ...always,
    ...inputsOf(schema).map(({ name }) => `args.${name}`),
    ...claims.map((claim) => `auth.${claim}`),
    ...sources.flatMap((source) =>
      [[], ...membersOf(source)].map((path) => [variable, source.name].concat(path).join(".")),
    ),
    ...(steps ? [] : [...inRules, ...tools.map(({ name }) => `conversation.calls.${name}`)]),
  ];
  return (
    <Names value={names}>
      <FoundFacts value={setFound}>{children}</FoundFacts>
    </Names>
  );
}
