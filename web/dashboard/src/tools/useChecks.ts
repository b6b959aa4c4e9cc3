import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useCan } from "../access/session";
import { api, body } from "../api/client";
import { toolDetailsQuery } from "../api/queries";
import type { Tool } from "../api/types";
import { unparsedFaults } from "../form/lens";
import { useSettled } from "../lib/hooks";
import { parseJson, valueAt } from "../lib/json";
import { toolTypes } from "./toolTypes";

/** Has the server check an unsaved tool, a moment after the last keystroke. */
function useCheck(tool: Tool | undefined) {
  const ready = useCan("write") && tool && unparsedFaults(tool).length === 0;
  const text = useSettled(ready ? JSON.stringify(tool) : "");
  return useQuery({
    queryKey: ["tool check", text],
    enabled: text !== "",
    staleTime: "static",
    gcTime: 0,
    placeholderData: keepPreviousData,
    queryFn: () => body(api.POST("/api/v1/tools/check", { body: parseJson(text) as Tool })),
  }).data;
}

/** The mistakes in a tool as it is typed, and the inputs that it would have. */
export function useChecks(draft: Tool, stored: Tool) {
  const { type = "", http, webhook, event, connector, input_schema } = draft;
  const whole = useCheck({ ...draft, name: draft.name || "unnamed" });
  const readyMade = toolTypes[type]?.readyMade;
  // The request is checked by itself too, so that a mistake elsewhere does not hold its inputs back.
  const request = useCheck(
    readyMade
      ? undefined
      : {
          name: "unnamed",
          type,
          http,
          webhook: webhook && { url: webhook.url },
          event: event && { mode: event.mode },
          connector,
          input_schema,
        },
  );
  const details = useQuery({ ...toolDetailsQuery(stored.name), enabled: Boolean(stored.version) }).data;
  const [lastGood, setLastGood] = useState<typeof request>();
  const latest = readyMade ? whole : request;
  if (latest && !latest.errors && latest !== lastGood) setLastGood(latest);
  // A ready-made tool that is half set up may no longer be the action that was last checked.
  const halfSetUp = readyMade && whole?.errors?.some(({ field }) => field.startsWith(type) || field.startsWith("auth"));
  const shape = halfSetUp ? undefined : (lastGood ?? details);

  return {
    schema: shape?.input_schema,
    claims: shape?.claims ?? [],
    labels: (whole && !whole.errors ? whole : details)?.labels ?? [],
    agents: details?.agents ?? [],
    /** As it is saved. A workflow's tool has at least the level of its riskiest step. */
    safety: details?.safety,
    unusable: details?.unusable,
    // A field that is still empty is not a mistake until the tool is saved.
    faults: (whole?.errors ?? []).filter(({ field }) => valueAt(draft, field)),
  };
}
