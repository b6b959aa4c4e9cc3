/** An object, in which a bigint is a number, or a model's own JSON text, which need not be valid. */
export type Arguments = Record<string, unknown> | string;
/** The end user whom the key vouches for. */
export interface User {
    id: string;
    claims?: Record<string, unknown>;
    userPool?: string;
    toolToken?: string;
}
/** Where the user connects an account. The link works once, within an hour. */
export interface Connect {
    connection: string;
    url: string;
}
export interface Tool {
    name: string;
    description: string;
    inputSchema: Record<string, unknown>;
    safety: "safe_read" | "sensitive_read" | "write_safe" | "write_sensitive" | "destructive";
    connect?: Connect;
}
/** The tools for one step of a model. */
export interface Binding {
    tools: Tool[];
    /** Those that search_tools can bind. */
    unbound: string[];
    withheld: {
        name: string;
        reason: string;
    }[];
    /** For the system prompt, when some tools are unbound. */
    instructions?: string;
    connect?: Connect[];
    unboundTools?: Tool[];
}
export interface Approval {
    id: string;
    kind: "user" | "staff";
    status: "pending" | "approved" | "denied" | "expired" | "cancelled";
    prompt: string;
    why?: string[];
    canRemember?: boolean;
    expiresAt: string;
    call: string;
    tool: string;
}
export interface CallError {
    code: string;
    message: string;
    tookEffect?: boolean;
    retryAfter?: string;
    connect?: Connect;
}
/** What an MCP server asks the user in the middle of a call. Its text is the server's, and untrusted. */
export interface Question {
    id: string;
    status: "open" | "accept" | "decline" | "cancel";
    server: string;
    message: string;
    /** The JSON Schema of the answer. */
    schema?: object;
    /** In place of a schema: a page that the user is asked to open. */
    url?: string;
    expiresAt: string;
}
export interface CallRecord {
    id: string;
    tool: string;
    status: "pending" | "running" | "succeeded" | "failed";
    /** The text for the model, whatever the status. */
    content: string;
    error: CallError | null;
    /** The latest that was asked for. */
    approval: Approval | null;
    /** The latest that its MCP server asked. */
    question?: Question;
    handle: string;
    /** It waits only for `wait`. */
    held?: boolean;
    /** It needs one of the session's functions. */
    local?: boolean;
    stages?: {
        name: string;
        decision: string;
    }[];
}
export interface Check {
    /** `unknown` when the rules read one of the session's functions. */
    decision: "allow" | "user_approval" | "staff_approval" | "deny" | "unknown";
    reasons: string[];
    approvals: ("user" | "staff")[];
}
/** An AG-UI event of a run. */
export interface RunEvent {
    type: string;
    runId?: string;
    delta?: string;
    outcome?: {
        type: "success" | "cancelled" | "interrupt";
        interrupts?: {
            id: string;
            message: string;
            metadata: {
                kind?: "user" | "staff";
            };
        }[];
    };
    [member: string]: unknown;
}
export interface Abortable {
    signal?: AbortSignal | undefined;
}
