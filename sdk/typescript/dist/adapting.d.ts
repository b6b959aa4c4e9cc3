import type { Call, Session } from "./session.ts";
import type { Arguments, Tool } from "./types.ts";
export interface AdapterOptions {
    /** The user's message, for an agent with selection on. */
    message?: string;
    /** Whether a staff approval is waited for inside the tool, or pauses the agent so that its state can be stored. */
    staff?: "wait" | "pause";
}
/** An agent's tools, for a framework that asks about approval before it runs one, and cannot pause after that. */
export declare class Adapter {
    #private;
    readonly tools: Tool[];
    /** The names of those that the model may be offered now. */
    readonly bound: Set<string>;
    static open(session: Session, { message, staff }: AdapterOptions): Promise<Adapter>;
    private constructor();
    /** Runs nothing. A call that needs an approval is opened, so that what the user sees is what Toolcrib holds. */
    ask(tool: string, input: Record<string, unknown>, callId: string): Promise<{
        opened: boolean;
        pause: boolean;
        prompt?: undefined;
    } | {
        opened: boolean;
        pause: boolean;
        prompt: string | undefined;
    }>;
    /** Returns the text for the model. A framework's yes does not say what it was for, so it answers only a first approval. */
    run(tool: string, args: Arguments, callId: string, approved: boolean, signal?: AbortSignal): Promise<string>;
}
/** Gives Toolcrib the user's answer. They cannot approve for staff, but they can give the call up. */
export declare function passOn(session: Session, call: Call, approved: boolean): Promise<Call>;
