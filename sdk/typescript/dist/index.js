export { Toolcrib } from "./client.js";
export * from "./errors.js";
export { Declined, Functions } from "./functions.js";
export { Session } from "./session.js";
export { verifyWebhook } from "./webhooks.js";
