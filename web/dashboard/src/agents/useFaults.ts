import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, faultsOf, named } from "../api/client";
import type { Agent, Fault } from "../api/types";
import { unparsedFaults } from "../form/lens";
import { useSettled } from "../lib/hooks";
import { parseJson, valueAt } from "../lib/json";

/** The mistakes in an unsaved agent, a moment after the last keystroke. An empty field is not one until it is saved. */
export function useFaults(draft: Agent | undefined): Fault[] {
  const text = useSettled(draft && unparsedFaults(draft).length === 0 ? JSON.stringify(draft) : "");
  const { data = [] } = useQuery({
    queryKey: ["agent check", text],
    enabled: text !== "",
    staleTime: "static",
    gcTime: 0,
    placeholderData: keepPreviousData,
    queryFn() {
      const agent = parseJson(text) as Agent;
      return api.POST("/api/v1/agents/{name}/plan", { ...named(agent.name), body: agent }).then(() => [], faultsOf);
    },
  });
  return data.filter(({ field }) => valueAt(draft, field));
}
