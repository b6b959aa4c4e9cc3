export { Toolcrib, type ToolcribOptions } from "./client.ts";
export * from "./errors.ts";
export { type Context, Declined, Functions, type ToolDefinition } from "./functions.ts";
export { type Call, Session, type SessionOptions } from "./session.ts";
export type * from "./types.ts";
export { verifyWebhook, type Webhook } from "./webhooks.ts";
