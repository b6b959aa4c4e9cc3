import createClient from "openapi-fetch";
import { describeFault } from "../lib/format";
import { parseJson, tryParseJson } from "../lib/json";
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

async function send(request: Request): Promise<Response> {
  const organisation = currentOrganisation();
  if (organisation) request.headers.set("Toolcrib-Organisation", organisation);
  const response = await fetch(request).catch(() => {
    throw new ApiError(0, "The server cannot be reached. Check your connection and try again.");
  });
  if (!response.ok) {
    const problem = tryParseJson(await response.text()) as Schemas["Problem"] | undefined;
    const detail = problem?.errors?.map(describeFault).join("; ") ?? problem?.detail;
    throw new ApiError(response.status, detail ?? `The server answered ${response.status}.`, problem?.errors);
  }
  return response.headers.get("Content-Type") === "application/json" ? withExactJson(response) : response;
}

// openapi-fetch calls json() when it knows the length, and otherwise parses by itself, which rounds.
async function withExactJson(response: Response): Promise<Response> {
  const text = await response.text();
  const known = new Response(text, { status: response.status, headers: { "Content-Length": String(text.length) } });
  return Object.assign(known, { json: async () => parseJson(text) });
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
