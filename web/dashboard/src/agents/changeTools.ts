import { cache } from "../api/cache";
import { ApiError, api, body, faultsOf, named, unchanged } from "../api/client";
import { agentQuery } from "../api/queries";
import type { Attachment } from "../api/types";

let earlier: Promise<unknown> = Promise.resolve();

/** Changes the tools of an agent as it is now. Changes take turns, so that quick clicks do not conflict. */
export function changeTools(name: string, change: (tools: Attachment[]) => Attachment[]): Promise<void> {
  const done = earlier.then(async () => {
    const agent = await body(api.GET("/api/v1/agents/{name}", named(name)));
    const saved = await body(
      api.PUT("/api/v1/agents/{name}", { ...unchanged(agent), body: { ...agent, tools: change(agent.tools ?? []) } }),
    );
    cache.setQueryData(agentQuery(name).queryKey, saved);
  });
  earlier = done.catch(() => undefined);
  return done;
}

/** Throws an agent's error again, with paths that start at the attachment. */
export function atAttachment(error: Error): never {
  const faults = faultsOf(error).map((fault) => ({ ...fault, field: fault.field.replace(/^tools\[\d+\]\./, "") }));
  throw new ApiError(0, error.message, faults);
}
