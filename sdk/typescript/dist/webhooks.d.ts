import type { User } from "./types.ts";
/** A notification, or a webhook tool's call, which has `call` and `user` too. */
export interface Webhook {
    /** The same on every attempt to deliver it. */
    id: string;
    type: string;
    timestamp: string;
    data: Record<string, unknown>;
    call?: string;
    user?: Pick<User, "id" | "userPool">;
}
/** Reads a request's raw body, if it was signed with the secret in the last five minutes. */
export declare function verifyWebhook(body: string | Uint8Array, headers: Headers | Record<string, string | string[] | undefined>, secret: string): Promise<Webhook>;
