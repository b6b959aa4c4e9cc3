import createClient from "openapi-fetch";
import { describeFault } from "../lib/format";
import { asObject, parseJson, tryParseJson } from "../lib/json";
import { currentOrganisation } from "./organisation";
import type { paths } from "./schema";
import type { Fault, Schemas } from "./types";

/** A refused request. The status is 0 when it never reached the server. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly faults: Fault[] = [],
  ) {
    super(message);
  }
}

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;

export const faultsOf = (error: unknown): Fault[] => (error instanceof ApiError ? error.faults : []);

/** The latest reply of each list that has a tag, which the server then need not send again. */
const lists = new Map<string, { tag: string; value: unknown }>();

async function send(request: Request): Promise<Response> {
  const organisation = currentOrganisation();
  if (organisation) request.headers.set("Toolcrib-Organisation", organisation);
  const had = request.method === "GET" ? lists.get(request.url) : undefined;
  if (had) request.headers.set("If-None-Match", had.tag);
  const response = await fetch(request).catch(() => {
    throw new ApiError(0, "The server cannot be reached. Check your connection and try again.");
  });
  if (had && response.status === 304) return replyOf(had.value, 200);
  if (!response.ok) throw errorOf(response.status, tryParseJson(await response.text()) as Schemas["Problem"]);
  if (response.headers.get("Content-Type") !== "application/json") return response;
  const [value, tag] = [parseJson(await response.text()), response.headers.get("ETag")];
  if (tag && "items" in asObject(value)) lists.set(request.url, { tag, value });
  return replyOf(value, response.status);
}

// openapi-fetch calls json() when it knows the length, and otherwise parses by itself, which rounds.
const replyOf = (value: unknown, status: number): Response =>
  Object.assign(new Response(null, { status, headers: { "Content-Length": "1" } }), { json: async () => value });

export function errorOf(status: number, problem?: Schemas["Problem"]): ApiError {
  const detail = problem?.errors?.map(describeFault).join("; ") ?? problem?.detail;
  return new ApiError(status, detail ?? `The server answered ${status}.`, problem?.errors);
}

/** The public API. A request that fails throws an ApiError. */
export const api = createClient<paths>({ fetch: send });

export const body = async <T>(reply: Promise<{ data?: T }>) => (await reply).data as T;

export const named = (name: string) => ({ params: { path: { name } } });

export const identified = (id: string) => ({ params: { path: { id } } });

/** Addresses an object only while it is at the version that was read. */
export const unchanged = (read: { name: string; version?: number }) => ({
  params: { path: { name: read.name }, header: { "If-Match": `"${read.version}"` } },
});
