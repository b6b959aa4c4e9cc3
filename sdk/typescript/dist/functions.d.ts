import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { User } from "./types.ts";
/** Throw this in a function that has changed nothing. The model gets the message. */
export declare class Declined extends Error {
}
/** What Toolcrib, and never the model, tells a function. */
export interface Context {
    /** Suits as an idempotency key. */
    callId: string;
    user?: Omit<User, "toolToken"> | undefined;
    conversation?: string | undefined;
}
export interface ToolDefinition<Input> {
    description: string;
    /** Any Standard Schema, such as Zod's. */
    input?: StandardSchemaV1<unknown, Input>;
    /** The JSON Schema, for a library that cannot give its own. */
    inputSchema?: Record<string, unknown>;
    /** Has every call approved, unless a builder has set the tool's safety. */
    destructive?: boolean;
    run(input: Input, context: Context): unknown;
}
/** The functions of one worker. Give them to a session, to `serve`, or to both. */
export declare class Functions {
    #private;
    readonly worker: string;
    constructor(worker: string);
    tool<Input = Record<string, unknown>>(name: string, definition: ToolDefinition<Input>): this;
    get names(): string[];
}
