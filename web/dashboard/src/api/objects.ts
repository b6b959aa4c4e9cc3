import { agreeTo } from "../policy/Consequences";
import { api, body, hasStatus, unchanged } from "./client";
import type { Agent, App, McpServer, Test, Tool, Toolbox, Workflow } from "./types";

/** The kinds of object whose change can break a test, or withdraw an approval. */
interface Objects {
  tools: Tool;
  toolboxes: Toolbox;
  agents: Agent;
  apps: App;
  workflows: Workflow;
  mcp_servers: McpServer;
  tests: Test;
}

export type Kind = keyof Objects;

type Read = { name: string; version?: number };

/** Every kind has the same routes, so those of the tools stand for all in the types. */
export const routeOf = <Rest extends string>(kind: Kind, rest: Rest) =>
  `/api/v1/${kind}/{name}${rest}` as `/api/v1/tools/{name}${Rest}`;

/** Saves an object that is still at the version read, once the builder has agreed to what else that would do. */
export async function replace<K extends Kind>(kind: K, read: Read, value: Objects[K]): Promise<Objects[K]> {
  const { params } = unchanged(read);
  const force = await agreeTo(await body(api.POST(routeOf(kind, "/plan"), { params, body: value as Tool })));
  const request = { params: { ...params, query: { force } }, body: value as Tool };
  return (await body(api.PUT(routeOf(kind, ""), request))) as Objects[K];
}

/** As replace, with an earlier version. */
export async function restore(kind: Kind, read: Read, version: number) {
  const params = { ...unchanged(read).params, path: { name: read.name, version } };
  const force = await agreeTo(await body(api.POST(routeOf(kind, "/versions/{version}/plan"), { params })));
  await api.POST(routeOf(kind, "/versions/{version}/restore"), { params: { ...params, query: { force } } });
}

/** Makes a change that has no plan. If a test refuses it, the builder can go ahead. */
export async function pastTests<T>(change: (force?: true) => Promise<T>): Promise<T> {
  try {
    return await change();
  } catch (error) {
    const refusal = /^this change breaks a test: (.*)\. Mend that/s.exec((error as Error).message)?.[1];
    if (!hasStatus(error, 409) || !refusal) throw error;
    return change(await agreeTo({ refusal }));
  }
}

export const removeObject = (kind: Kind, name: string) =>
  pastTests((force) => api.DELETE(routeOf(kind, ""), { params: { path: { name }, query: { force } } }));
