/** A fault of the request or the connection. A call that is refused or fails throws nothing. */
export declare class ToolcribError extends Error {
    name: string;
}
/** The server refused the request. */
export declare class APIError extends ToolcribError {
    readonly status: number;
    /** What is wrong with each field that is to blame. */
    readonly fields: Record<string, string>;
    constructor(detail: string, status: number, fields?: Record<string, string>);
}
/** The key is unknown or revoked. */
export declare class AuthenticationError extends APIError {
}
/** The key lacks a scope, or is tied to another agent or user. */
export declare class PermissionDeniedError extends APIError {
}
/** There is no such agent, call or approval. */
export declare class NotFoundError extends APIError {
}
/** It is too late, as for an approval that was decided otherwise. */
export declare class ConflictError extends APIError {
}
/** The request is malformed or too large. */
export declare class InvalidRequestError extends APIError {
}
/** The server could not be reached, or had no room, through all retries. The request may have arrived. */
export declare class UnavailableError extends ToolcribError {
}
/** A request was not signed with the secret, or not lately. */
export declare class InvalidWebhookError extends ToolcribError {
}
