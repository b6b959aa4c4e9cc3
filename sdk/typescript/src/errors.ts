/** A fault of the request or the connection. A call that is refused or fails throws nothing. */
export class ToolcribError extends Error {
  override name = this.constructor.name;
}

/** The server refused the request. */
export class APIError extends ToolcribError {
  readonly status: number;
  /** What is wrong with each field that is to blame. */
  readonly fields: Record<string, string>;

  constructor(detail: string, status: number, fields: Record<string, string> = {}) {
    super(detail);
    this.status = status;
    this.fields = fields;
  }
}

/** The key is unknown or revoked. */
export class AuthenticationError extends APIError {}

/** The key lacks a scope, or is tied to another agent or user. */
export class PermissionDeniedError extends APIError {}

/** There is no such agent, call or approval. */
export class NotFoundError extends APIError {}

/** It is too late, as for an approval that was decided otherwise. */
export class ConflictError extends APIError {}

/** The request is malformed or too large. */
export class InvalidRequestError extends APIError {}

/** The server could not be reached, or had no room, through all retries. The request may have arrived. */
export class UnavailableError extends ToolcribError {}

/** A request was not signed with the secret, or not lately. */
export class InvalidWebhookError extends ToolcribError {}
