import { type Server } from "./server.ts";
import type { RunEvent } from "./types.ts";
export declare const reconnectFor = 120000;
export declare function follow(server: Server, runId: string, signal?: AbortSignal): AsyncGenerator<RunEvent>;
