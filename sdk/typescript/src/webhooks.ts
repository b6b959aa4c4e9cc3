import { InvalidWebhookError } from "./errors.ts";
import { camelCase, parse } from "./json.ts";
import type { User } from "./types.ts";

const tolerance = 300;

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

const bytesOf = (base64: string) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** Reads a request's raw body, if it was signed with the secret in the last five minutes. */
export async function verifyWebhook(
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
  secret: string,
): Promise<Webhook> {
  const named =
    headers instanceof Headers
      ? headers
      : new Headers(Object.entries(headers).map(([name, value]): [string, string] => [name, `${value}`]));
  const [id, sentAt] = [named.get("webhook-id") ?? "", named.get("webhook-timestamp") ?? ""];
  const text = typeof body === "string" ? body : new TextDecoder().decode(body);
  const encoder = new TextEncoder();
  const raw = secret.startsWith("whsec_") ? bytesOf(secret.slice("whsec_".length)) : encoder.encode(secret);
  const key = await crypto.subtle.importKey("raw", raw, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
  const signed = encoder.encode(`${id}.${sentAt}.${text}`);
  const signatures = named.get("webhook-signature")?.match(/(?<=\bv1,)[A-Za-z0-9+/]{43}=/g) ?? [];
  const matches = await Promise.all(
    signatures.map((given) => crypto.subtle.verify("HMAC", key, bytesOf(given), signed)),
  );
  if (!matches.includes(true)) {
    throw new InvalidWebhookError("the signature does not match; pass the body as it arrived, unparsed");
  }
  if (!(Math.abs(Date.now() / 1000 - Number(sentAt)) <= tolerance)) {
    throw new InvalidWebhookError("the request was not signed within the last five minutes");
  }
  const { data, ...rest } = parse(text) as Webhook;
  return { ...(camelCase(rest) as Webhook), id, data };
}
