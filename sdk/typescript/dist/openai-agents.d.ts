import type { Agent, FunctionTool, RunState, RunToolApprovalItem } from "@openai/agents";
import { type AdapterOptions } from "./adapting.ts";
import type { Call, Session } from "./session.ts";
/** The tools for `new Agent({ tools })` of the OpenAI Agents SDK. */
export declare function tools(session: Session, options?: AdapterOptions): Promise<FunctionTool[]>;
/** The call behind an interruption. Its `waitingFor` says who is asked, and what to show them. */
export declare function callOf(session: Session, { rawItem }: RunToolApprovalItem): Promise<Call>;
/** Gives the user's answer to Toolcrib and to the run's state. The call that is returned may wait for staff next. */
export declare function answer(session: Session, state: Pick<RunState<unknown, Agent>, "approve" | "reject">, item: RunToolApprovalItem, approved: boolean): Promise<Call>;
