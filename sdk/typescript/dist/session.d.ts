import type { Functions } from "./functions.ts";
import type { Abortable, Approval, Arguments, Binding, CallRecord, Check, RunEvent, Tool, User } from "./types.ts";
export interface SessionOptions {
    user?: User;
    conversation?: string;
    /** These run in this process, which needs the work scope. */
    functions?: Functions;
}
export interface Waiting extends Abortable {
    /** In milliseconds. When it is over, the call is returned as it stands. */
    timeout?: number;
}
export interface Call extends CallRecord {
    /** The approval that is open, if one is. */
    waitingFor: Approval | null;
    /** Returns the call when it has ended. */
    wait(options?: Waiting): Promise<Call>;
}
/** One user's conversation with an agent. It holds no state, so any process can make it again. */
export declare class Session {
    #private;
    readonly conversation: string | undefined;
    /** Selects the tools for a user's message. Without one, it keeps what is bound and what search_tools has added. */
    bind(message?: string, { includeUnbound }?: {
        includeUnbound?: boolean;
    }): Promise<Binding>;
    tools(message?: string): Promise<Tool[]>;
    /** Says what would be decided of a call. Its facts are read, and nothing else is sent. */
    check(tool: string, args?: Arguments): Promise<Check>;
    /**
     * Returns when the call has ended or waits for an approval. Pass the model's `callId`, and a repeat is safe.
     * With `hold`, a call that needs no approval is not sent until it is waited for or made again.
     */
    call(tool: string, args?: Arguments, { callId, hold, signal }?: Abortable & {
        callId?: string | undefined;
        hold?: boolean;
    }): Promise<Call>;
    /** Returns a call when it has ended, through approvals and restarts of the server. The id is Toolcrib's. */
    wait(callId: string, { timeout, signal }?: Waiting): Promise<Call>;
    /** Passes on the user's answer, and returns when the call has ended or waits for another approval. */
    decide(approvalId: string, approve: boolean, { remember }?: {
        remember?: boolean;
    }): Promise<Call>;
    /** Passes on the user's answer to the call's question. `"decline"` says no, and `"cancel"` says nothing. */
    answer({ id, question }: CallRecord, content: object | "decline" | "cancel"): Promise<Call>;
    cancel(callId: string): Promise<Call>;
    /** Takes the code that the user's connecting ended with, and returns the connection's name. */
    confirmConnection(code: string): Promise<string>;
    /** Sends a message to an agent that has a model, and follows its run. */
    stream(message: string, { signal }?: Abortable): AsyncGenerator<RunEvent>;
}
