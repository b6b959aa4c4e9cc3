import { sleep, wellFormed } from "./dom";
import { Panel } from "./panel";
import { Responders } from "./responders";
import { type Item, isFinal, type Schemas, Server } from "./server";
import { cartEvents } from "./shopify";
import { Transcript } from "./transcript";
import { Visitor } from "./visitor";

/** Keeps the panel in step with the visitor's conversation on the server. */
export class Chat {
  readonly visitor: Visitor;
  readonly server: Server;
  readonly responders: Responders;
  readonly panel: Panel;
  readonly #transcript: Transcript;
  readonly #life = new AbortController();
  #following?: AbortController;
  #place: string;
  #cursor = "";
  /** Settles when the last message in line has been sent or refused. */
  #sending = Promise.resolve();

  constructor(origin: string, app: string, inline: boolean) {
    this.visitor = new Visitor(`toolcrib:${app}`, () => this.sync());
    this.#place = this.visitor.place;
    this.server = new Server(`${origin}/api/app/widget/${encodeURIComponent(app)}`, this.visitor);
    this.responders = new Responders(this.server);
    this.#transcript = new Transcript(this.server);
    this.panel = new Panel(
      this.#transcript,
      {
        send: (text) => this.send(text),
        stop: () =>
          this.server.post(`${this.server.conversation}/stop`).catch((error) => this.#complain("Not stopped", error)),
        startAgain: () => this.visitor.startAgain(),
        opened: () => this.sync(),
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

  /** Shows the present visitor's conversation, and listens to it if there can be news. */
  sync() {
    const moved = this.#place !== this.visitor.place;
    // A browser has few connections to one server, so idle tabs in the background hold none.
    const wanted =
      this.visitor.started &&
      !this.#life.signal.aborted &&
      (!document.hidden || this.#transcript.busy || this.responders.own.size > 0);
    if (moved || !wanted) {
      this.#following?.abort();
      this.#following = undefined;
    }
    if (moved) {
      this.#place = this.visitor.place;
      this.#cursor = this.panel.notice = "";
      this.panel.busy = false;
      this.#transcript.clear();
      this.responders.own.clear();
    }
    if (wanted && !this.#following) {
      this.#following = new AbortController();
      this.#follow(this.#following.signal);
    }
  }

  async #follow(signal: AbortSignal) {
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        await this.server.feed(this.#cursor, signal, (item, cursor = this.#cursor) => {
          if (item.type === "live" && failures > 0) this.panel.notice = "";
          failures = 0;
          this.#cursor = cursor;
          this.#receive(item);
        });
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
    if (item.type === "done") this.responders.own.delete(item.run ?? "");
  }

  /** Messages go one after another, so that they arrive in the order written. */
  send(message: string) {
    this.#sending = this.#sending.then(async () => {
      this.panel.notice = "";
      let shown: HTMLElement | undefined;
      try {
        // A sign-in that is under way settles first, as it decides whose conversation this is.
        await this.visitor.headers();
        shown = this.#transcript.expect(wellFormed(message));
        const sent = await this.server.post<Schemas["Sent"]>(`${this.server.conversation}/messages`, {
          message,
          events: this.responders.names,
        });
        for (const name of sent.refused_events)
          if (!cartEvents.has(name)) console.warn(`Toolcrib: no tool of this app has the event "${name}".`);
        this.responders.own.add(sent.run);
        this.visitor.start();
      } catch (error) {
        shown?.remove();
        this.panel.input.value ||= message;
        this.#complain("Not sent", error);
      }
    });
  }

  #complain(outcome: string, error: unknown) {
    if (!isFinal(error)) this.panel.notice = "The chat cannot be reached just now. Please try again.";
    else if (error.status !== 401) this.panel.notice = `${outcome}: ${error.message}.`;
    else
      this.panel.notice = this.visitor.signedIn
        ? "Your sign-in is no longer valid. Please sign in again."
        : "Please sign in to chat.";
    console.warn("Toolcrib:", error);
  }

  destroy() {
    this.#life.abort();
    this.sync();
    this.panel.host.remove();
  }
}
