import type { Functions } from "./functions.ts";
import { Session, type SessionOptions } from "./session.ts";
import type { Abortable, CallRecord, RunEvent } from "./types.ts";
export interface ToolcribOptions {
    /** TOOLCRIB_URL unless set. */
    url?: string | undefined;
    /** TOOLCRIB_API_KEY unless set. */
    apiKey?: string | undefined;
    retries?: number;
    fetch?: typeof fetch;
}
/** A client of one server. */
export declare class Toolcrib {
    #private;
    constructor(options?: ToolcribOptions);
    /** One user's conversation with an agent. */
    session(agent: string, options?: SessionOptions): Session;
    /** Answers an approval as staff, which needs the approve scope. */
    decide(approvalId: string, approve: boolean, { reason }?: {
        reason?: string;
    }): Promise<CallRecord>;
    /** A run's events from its first to its last, through approvals and broken connections. */
    follow(runId: string, { signal }?: Abortable): AsyncGenerator<RunEvent>;
    /** Is a worker until the signal, and then finishes the calls under way. It outlasts restarts of the server. */
    serve(functions: Functions, { concurrency, signal }?: Abortable & {
        concurrency?: number;
    }): Promise<void>;
}
