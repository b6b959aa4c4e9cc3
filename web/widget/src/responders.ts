import { sleep } from "./dom";
import type { Item, Schemas, Server } from "./server";
import { cartEvents, onStorefront } from "./shopify";

const later = Symbol("later");
/** The tab in which the visitor wrote goes first, as that is the page they are looking at. */
const headStart = 400;
/** How long a page that has just loaded gets to register its responders. */
const grace = 2000;
const maxAnswer = 16 << 10;

/** Answers the agent's events with the page's own functions. */
export class Responders {
  readonly #byName = new Map<string, Toolcrib.Responder<never>>();
  /** The runs that this tab started. */
  readonly own = new Set<string>();

  constructor(readonly server: Server) {}

  /** On a Shopify storefront the widget answers for the cart, unless the page does. */
  get #all() {
    return onStorefront() ? new Map([...cartEvents, ...this.#byName]) : this.#byName;
  }

  get names() {
    return [...this.#all.keys()];
  }

  add(name: string, responder: Toolcrib.Responder<never>) {
    this.#byName.set(name, responder);
    return () => {
      if (this.#byName.get(name) === responder) this.#byName.delete(name);
    };
  }

  /** Runs the responder only if the server gives this tab the event. */
  async take({ id = "", name = "", mode = "wait", run = "" }: Item) {
    const { person, signedIn, kept } = this.server.visitor;
    const guestToken = signedIn ? undefined : kept.token;
    if (!this.own.has(run)) await sleep(headStart);
    for (let waited = 0; waited < grace && !this.#all.has(name); waited += 100) await sleep(100);
    const responder = this.#all.get(name);
    // A refusal means that another tab was first.
    const claimed = await this.server
      .insist<Schemas["Claimed"] | undefined>(`/events/${id}/${responder ? "claim" : "no_responder"}`, {}, { person })
      .catch(() => undefined);
    if (!claimed || !responder) return;
    if (guestToken) this.#claims((claims) => claims.setItem(this.#claimKey(id), guestToken));
    try {
      const result = await responder(claimed.input as never, { id, name, mode, later: () => later });
      if (result !== later) await this.respond(id, result);
    } catch (error) {
      await this.#answer(id, {
        error: String(error instanceof Error ? error.message : error).slice(0, 2000) || "no reason given",
      });
    }
  }

  async respond(id: string, result: unknown) {
    const text = JSON.stringify(result) ?? "null";
    // Of an answer far over the limit, enough is sent for the server to refuse it by name.
    return this.#answer(id, { result: text.length > maxAnswer ? text.slice(0, maxAnswer + 1) : JSON.parse(text) });
  }

  async #answer(id: string, answer: Schemas["Answer"]) {
    const guestToken = this.#claims((claims) => claims.getItem(this.#claimKey(id))) ?? undefined;
    try {
      await this.server.insist(`/events/${encodeURIComponent(id)}/answer`, answer, { guestToken });
      return true;
    } catch (error) {
      console.warn(`Toolcrib: the answer to ${id} was not taken.`, error);
      return false;
    } finally {
      this.#claims((claims) => claims.removeItem(this.#claimKey(id)));
    }
  }

  #claimKey(id: string) {
    return `${this.server.visitor.storageKey}:${id}`;
  }

  /** An event can lead a guest through signing in, so the tab notes which guest took it until it is answered. */
  #claims<T>(use: (claims: Storage) => T): T | undefined {
    try {
      return use(sessionStorage);
    } catch {
      // Without storage, only the same guest can answer.
    }
  }
}
