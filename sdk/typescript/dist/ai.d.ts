import { type LanguageModel, type ModelMessage, type Tool, type ToolApprovalStatus } from "ai";
import { type AdapterOptions } from "./adapting.ts";
import type { Call, Session } from "./session.ts";
type Input = Record<string, unknown>;
type Asking = {
    toolCallId: string;
    messages: ModelMessage[];
};
/** To spread into `generateText`, `streamText` or `new ToolLoopAgent`. */
export interface ToolOptions {
    tools: Record<string, Tool<Input, string>>;
    toolApproval: Record<string, (input: Input, options: Asking) => Promise<ToolApprovalStatus>>;
    prepareStep(step: {
        model: LanguageModel;
        stepNumber: number;
        initialMessages: ModelMessage[];
    }): Promise<{
        model: LanguageModel;
    }>;
}
/** The session's tools for the Vercel AI SDK, with their approvals. */
export declare function toolOptions(session: Session, options?: AdapterOptions): Promise<ToolOptions>;
/** The call behind an approval request. Its `waitingFor` says who is asked. */
export declare function callOf(session: Session, call: {
    toolName: string;
    toolCallId: string;
    input: unknown;
}): Promise<Call>;
export {};
