import { cache } from "../api/cache";
import { ApiError, faultsOf } from "../api/client";
import { replace } from "../api/objects";
import { agentQuery, readAgent } from "../api/queries";
import type { Agent, Attachment, Fault } from "../api/types";
import { describeFault } from "../lib/format";

/** Saves an agent, unless it has changed since it was read as `base`. */
export async function saveAgent(value: Agent, base: Agent): Promise<Agent> {
  const saved = await replace("agents", base, value);
  cache.setQueryData(agentQuery(saved.name).queryKey, saved);
  return saved;
}

let earlier: Promise<unknown> = Promise.resolve();

/** Changes the tools of an agent as it is now. Changes take turns, so that quick clicks do not conflict. */
export function changeTools(name: string, change: (tools: Attachment[]) => Attachment[]): Promise<Agent> {
  const done = earlier.then(async () => {
    const agent = await readAgent(name);
    return saveAgent({ ...agent, tools: change(agent.tools ?? []) }, agent);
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

/** An agent's faults, with paths that start at the attachment. */
export const fromAttachment = (faults: Fault[]) =>
  faults.map((fault) => ({ ...fault, field: fault.field.replace(/^tools\[[^\]]+\]\./, "") }));

/** Throws an agent's error again, as one of the attachment. */
export function atAttachment(error: Error): never {
  const faults = fromAttachment(faultsOf(error));
  throw new ApiError(0, faults.map(describeFault).join("; ") || error.message, faults);
}
