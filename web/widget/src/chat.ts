import { randomName } from "../../shared/random";
import { Conversations } from "./conversations";
import { sleep, wellFormed } from "./dom";
import { Panel } from "./panel";
import { Responders } from "./responders";
import { type Item, inConversation, isFinal, type Schemas, Server } from "./server";
import { cartEvents } from "./shopify";
import { Transcript } from "./transcript";
import { Left, type Person, Visitor } from "./visitor";

const signInFirst = "Please sign in to chat.";
const nobodyKnown = "Your sign-in could not be checked. Please try again.";
/** How often a message is tried before it goes back to the visitor. */
const sendAttempts = 4;

/** Keeps the panel in step with the visitor's conversation on the server. */
export class Chat {
  readonly visitor: Visitor;
  readonly server: Server;
  readonly responders: Responders;
  readonly panel: Panel;
  signInRequired = false;
  readonly #conversations: Conversations;
  readonly #transcript: Transcript;
  readonly #life = new AbortController();
  #following?: AbortController;
  #shown: { person?: Person; conversation?: string; signIns: number };
  #cursor = "";
  /** Settles when the last message in line has been sent or refused. */
  #sending: Promise<unknown> = Promise.resolve();
  /** The ids of messages that may have arrived, by their text. Sent again, they keep them. */
  readonly #unconfirmed = new Map<string, string>();

  constructor(origin: string, app: string, inline: boolean) {
    this.visitor = new Visitor(`toolcrib:${app}`, () => this.sync());
    this.#shown = { person: this.visitor.person, signIns: 0 };
    this.server = new Server(`${origin}/api/app/widget/${encodeURIComponent(app)}`, this.visitor);
    this.responders = new Responders(this.server);
    this.#conversations = new Conversations(this.server);
    this.#transcript = new Transcript(this.server);
    this.panel = new Panel(
      this.#transcript,
      {
        send: (text) => this.send(text),
        stop: () =>
          this.server
            .post(`${inConversation(this.#transcript.conversation)}/stop`)
            .catch((error) => this.#complain("Not stopped", error)),
        choose: (name) => this.#conversations.choose(name).catch(console.warn),
        list: async (cursor) => this.server.conversations(await this.visitor.who(), cursor),
        opened: () => this.#attend(),
      },
      inline,
    );
    const { signal } = this.#life;
    const reload = () => {
      this.visitor.reload();
      this.sync();
    };
    addEventListener("storage", reload, { signal });
    document.addEventListener("visibilitychange", reload, { signal });
  }

  #attend() {
    if (!this.visitor.person) this.visitor.renew();
    if (this.panel.unread) this.visitor.keep({ awaited: "" });
    this.panel.unread = false;
    this.sync();
  }

  /** Shows the present visitor's conversation, and listens to it if there can be news. */
  sync() {
    const { person, signedIn, signIns, asking } = this.visitor;
    const before = this.#shown;
    if (signIns !== before.signIns && (asking || this.panel.concealed)) this.panel.conceal();
    // After a sign-in that failed, the next one may be anybody's.
    if (person !== before.person || (!person && !asking && this.panel.concealed)) {
      this.#conversations.forget();
      this.#sending = Promise.resolve();
      this.panel.forget();
    }
    if (!asking) this.panel.reveal();
    const { name: conversation, started = true } = this.#conversations.open ?? {};
    this.#shown = { person, conversation, signIns };
    this.panel.signedIn = signedIn;
    const refused = this.signInRequired && !signedIn;
    this.panel.standingNotice = asking ? "" : !person ? nobodyKnown : refused ? signInFirst : "";

    const moved = person !== before.person || conversation !== before.conversation;
    // A browser has few connections to one server, so idle tabs in the background hold none.
    const wanted =
      (started || (signedIn && this.panel.isOpen)) &&
      !refused &&
      !this.#life.signal.aborted &&
      (!document.hidden || this.#transcript.busy || this.responders.own.size > 0);
    if (moved || !wanted) {
      this.#following?.abort();
      this.#following = undefined;
    }
    if (moved) {
      this.#cursor = "";
      this.#unconfirmed.clear();
      this.responders.own.clear();
      this.#transcript.clear(conversation);
      this.panel.reset();
    }
    if (wanted && person && !this.#following) {
      this.#following = new AbortController();
      this.#follow(person, this.#following.signal);
    }
  }

  async #follow(person: Person, signal: AbortSignal) {
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const { name } = await this.#conversations.find(person);
        for await (const { item, cursor = this.#cursor } of this.server.feed(person, name, this.#cursor, signal)) {
          if (item.type === "live" && failures > 0) this.panel.notice = "";
          failures = 0;
          this.#cursor = cursor;
          this.#receive(item);
        }
      } catch (error) {
        if (signal.aborted) return;
        if (isFinal(error)) {
          // The next message or sign-in tries again.
          if (this.visitor.signedIn) this.#complain("Not connected", error);
          this.#following = undefined;
          return;
        }
        if (failures === 3) this.panel.notice = "Reconnecting…";
      }
      await sleep(Math.min(300 * 2 ** failures, 5000) * (0.5 + Math.random() / 2));
    }
  }

  #receive(item: Item) {
    if (item.type === "event") {
      this.responders.take(item);
      return;
    }
    this.#transcript.show(item);
    this.panel.busy = this.#transcript.busy;
    if (item.type !== "done") return;
    this.responders.own.delete(item.run ?? "");
    const awaited = item.run === this.visitor.kept.awaited;
    if (!this.panel.isOpen) this.panel.unread ||= awaited || this.#transcript.live;
    else if (awaited) this.visitor.keep({ awaited: "" });
  }

  /** Messages go one after another, so that they arrive in the order written, and only ever as their writer. */
  async send(text: string) {
    const message = wellFormed(text);
    const { signIns } = this.visitor;
    let person: Person | undefined;
    this.panel.notice = "";
    try {
      const writer = await this.visitor.who();
      person = writer;
      const { name } = await this.#conversations.find(writer);
      if (this.visitor.person !== writer) return;
      const shown = this.#transcript.expect(message);
      const delivery = this.#sending.then(() => this.#deliver(writer, name, message, shown));
      this.#sending = delivery.catch(() => {});
      await delivery;
    } catch (error) {
      if (person ? person !== this.visitor.person : signIns !== this.visitor.signIns) return;
      this.panel.giveBack(message);
      if (person) this.#complain("Not sent", error);
    }
  }

  async #deliver(person: Person, conversation: string, message: string, shown: HTMLElement) {
    if (this.visitor.person !== person) throw new Left();
    const id = this.#unconfirmed.get(message) ?? randomName();
    this.#unconfirmed.delete(message);
    this.#conversations.start();
    try {
      const path = `${inConversation(conversation)}/messages`;
      const body = { id, message, events: this.responders.names };
      const sent = await this.server.insist<Schemas["Sent"]>(path, body, { person }, sendAttempts);
      for (const name of sent.refused_events)
        if (!cartEvents.has(name)) console.warn(`Toolcrib: no tool of this app has the event "${name}".`);
      this.#transcript.confirm(shown, sent.run);
      if (this.visitor.person !== person) return;
      this.responders.own.add(sent.run);
      this.visitor.keep(this.#transcript.hasEnded(sent.run) ? {} : { awaited: sent.run });
    } catch (error) {
      // The feed can show that it arrived, though no reply did.
      if (!isFinal(error) && shown.dataset.run) return;
      shown.remove();
      if (this.visitor.person === person) this.#unconfirmed.set(message, id);
      throw error;
    }
  }

  #complain(outcome: string, error: unknown) {
    if (!isFinal(error)) this.panel.notice = "The chat cannot be reached just now. Please try again.";
    else if (error.status !== 401) this.panel.notice = `${outcome}: ${error.message}.`;
    else
      this.panel.notice = this.visitor.signedIn
        ? "Your sign-in is no longer valid. Please sign in again."
        : signInFirst;
    console.warn("Toolcrib:", error);
  }

  destroy() {
    this.#life.abort();
    this.sync();
    this.panel.host.remove();
  }
}
