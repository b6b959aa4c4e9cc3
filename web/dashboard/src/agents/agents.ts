import { cache } from "../api/cache";
import { ApiError, api, body, faultsOf, unchanged } from "../api/client";
import { agentQuery, readAgent } from "../api/queries";
import type { Agent, Attachment } from "../api/types";

/** Saves an agent, unless it has changed since it was read as `base`. */
export async function saveAgent(value: Agent, base: Agent): Promise<Agent> {
  const saved = await body(api.PUT("/api/v1/agents/{name}", { ...unchanged(base), body: value }));
  cache.setQueryData(agentQuery(saved.name).queryKey, saved);
  return saved;
}

let earlier: Promise<unknown> = Promise.resolve();

/** Changes the tools of an agent as it is now. Changes take turns, so that quick clicks do not conflict. */
export function changeTools(name: string, change: (tools: Attachment[]) => Attachment[]): Promise<void> {
  const done = earlier.then(async () => {
    const agent = await readAgent(name);
    await saveAgent({ ...agent, tools: change(agent.tools ?? []) }, agent);
  });
  earlier = done.catch(() => undefined);
  return done;
}

/** Gives an agent those of the named tools that it lacks. */
export const attachTools = (agent: string, names: string[]) =>
  changeTools(agent, (tools) => {
    const had = new Set(tools.map(({ name }) => name));
    return [...tools, ...names.filter((name) => !had.has(name)).map((name) => ({ name }))];
  });

/** Throws an agent's error again, with paths that start at the attachment. */
export function atAttachment(error: Error): never {
  const faults = faultsOf(error).map((fault) => ({ ...fault, field: fault.field.replace(/^tools\[\d+\]\./, "") }));
  throw new ApiError(0, error.message, faults);
}
