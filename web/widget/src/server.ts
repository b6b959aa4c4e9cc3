import type { components } from "../../dashboard/src/api/schema";
import { readEvents } from "../../shared/sse";
import { sleep, wellFormed } from "./dom";
import { Left, type Person, type Visitor } from "./visitor";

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

interface Sender {
  /** Whoever is at the page now, unless given. Nothing is sent once they have left. */
  person?: Person;
  /** Speaks for a guest who has signed in since. */
  guestToken?: string;
}

const discreet = { credentials: "omit", referrerPolicy: "strict-origin" } as const;

export const inConversation = (name: string) => `/conversations/${encodeURIComponent(name)}`;

/** The routes of one app, as its visitor. */
export class Server {
  constructor(
    readonly base: string,
    readonly visitor: Visitor,
  ) {}

  async #request(path: string, init: RequestInit, sender: Sender = {}, renewed = false): Promise<Response> {
    const { person = await this.visitor.who(), guestToken } = sender;
    const credentials = guestToken ? { "Toolcrib-Visitor": guestToken } : await this.visitor.headers(person);
    const response = await fetch(this.base + path, {
      ...init,
      ...discreet,
      headers: { ...credentials, ...init.headers },
    });
    if (response.status === 401 && !renewed && this.visitor.renew())
      return this.#request(path, init, { person, guestToken }, true);
    if (response.ok) return response;
    const problem: { detail?: string } = await response.json().catch(() => ({}));
    throw new Refusal(response.status, problem.detail ?? response.statusText);
  }

  async settings(): Promise<Schemas["WidgetSettings"]> {
    const response = await fetch(this.base, discreet);
    if (!response.ok) throw new Refusal(response.status, response.statusText);
    return response.json();
  }

  async post<Reply = undefined>(path: string, body: object = {}, sender?: Sender): Promise<Reply> {
    const text = JSON.stringify(body, (_, value: unknown) => (typeof value === "string" ? wellFormed(value) : value));
    const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: text };
    const response = await this.#request(path, init, sender);
    return response.status === 204 ? (undefined as Reply) : response.json();
  }

  /** Posts what the server takes only once, through a restart if need be. */
  async insist<Reply = undefined>(path: string, body?: object, sender: Sender = {}, attempts = 60): Promise<Reply> {
    const { person = await this.visitor.who(), guestToken } = sender;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.post<Reply>(path, body, { person, guestToken });
      } catch (error) {
        if (isFinal(error) || error instanceof Left || attempt === attempts) throw error;
        await sleep(Math.min(250 * attempt, 3000));
      }
    }
  }

  async conversations(person: Person, cursor = ""): Promise<Schemas["ListPastConversation"]> {
    const list = await (await this.#request(`/conversations?limit=20&cursor=${cursor}`, {}, { person })).json();
    if (this.visitor.person !== person) throw new Left();
    return list;
  }

  async file(conversation: string, id: string) {
    return (await this.#request(`${inConversation(conversation)}/files/${id}`, {})).arrayBuffer();
  }

  /** Yields a conversation's items after a cursor, until the connection ends. */
  async *feed(person: Person, conversation: string, after: string, signal: AbortSignal) {
    const response = await this.#request(`${inConversation(conversation)}/feed?after=${after}`, { signal }, { person });
    for await (const { id, data } of readEvents(response.body)) {
      if (signal.aborted) return;
      yield { item: JSON.parse(data) as Item, cursor: id };
    }
  }
}
