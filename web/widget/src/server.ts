import type { components } from "../../dashboard/src/api/schema";
import { sleep, wellFormed } from "./dom";
import type { Visitor } from "./visitor";

export type Schemas = components["schemas"];
export type Item = Schemas["Item"];

export class Refusal extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

/** A refusal will not change by asking again; a lost connection or a restarting server may. */
export const isFinal = (error: unknown): error is Refusal => error instanceof Refusal && error.status < 500;

const retries = 60;

/** The routes of one app, as one visitor. */
export class Server {
  constructor(
    readonly base: string,
    readonly visitor: Visitor,
  ) {}

  async #request(path: string, init: RequestInit, renewed = false): Promise<Response> {
    const headers = { ...(await this.visitor.headers()), ...init.headers };
    const response = await fetch(this.base + path, {
      ...init,
      headers,
      credentials: "omit",
      referrerPolicy: "strict-origin",
    });
    if (response.status === 401 && !renewed && this.visitor.renew()) return this.#request(path, init, true);
    if (response.ok) return response;
    const problem: { detail?: string } = await response.json().catch(() => ({}));
    throw new Refusal(response.status, problem.detail ?? response.statusText);
  }

  async settings(): Promise<Schemas["WidgetSettings"]> {
    const response = await fetch(this.base, { credentials: "omit", referrerPolicy: "strict-origin" });
    if (!response.ok) throw new Refusal(response.status, response.statusText);
    return response.json();
  }

  async post<Reply = undefined>(path: string, body: object = {}): Promise<Reply> {
    const response = await this.#request(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body, (_, value: unknown) => (typeof value === "string" ? wellFormed(value) : value)),
    });
    return response.status === 204 ? (undefined as Reply) : response.json();
  }

  /** Posts what the server takes only once, through a restart if need be. */
  async insist<Reply = undefined>(path: string, body?: object): Promise<Reply> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.post<Reply>(path, body);
      } catch (error) {
        if (isFinal(error) || attempt === retries) throw error;
        await sleep(Math.min(250 * attempt, 3000));
      }
    }
  }

  get conversation() {
    return `/conversations/${this.visitor.conversation}`;
  }

  async file(id: string) {
    return (await this.#request(`${this.conversation}/files/${id}`, {})).arrayBuffer();
  }

  /** Passes on the conversation's items after a cursor, until the connection ends. */
  async feed(after: string, signal: AbortSignal, receive: (item: Item, cursor?: string) => void) {
    const response = await this.#request(`${this.conversation}/feed?after=${after}`, { signal });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let unread = "";
    for (let chunk = await reader?.read(); chunk?.value && !signal.aborted; chunk = await reader?.read()) {
      const messages = (unread + chunk.value).split("\n\n");
      unread = messages.pop() ?? "";
      for (const message of messages) {
        const field = (name: string) =>
          message
            .split("\n")
            .find((line) => line.startsWith(name))
            ?.slice(name.length);
        const data = field("data: ");
        if (data) receive(JSON.parse(data), field("id: "));
      }
    }
  }
}
