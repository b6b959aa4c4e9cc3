import { randomName } from "../../shared/random";
import type { Server } from "./server";
import { Left, type Person } from "./visitor";

/** The name of a user's first conversation, on which their devices agree without having been told. */
const first = "first";

interface Place {
  name: string;
  /** It has turns, or may get some, so it is worth following. */
  started: boolean;
}

/** Which conversation is open. A guest's is the browser's; a signed-in visitor's is their latest on the server. */
export class Conversations {
  #own?: Place;
  #finding?: Promise<void>;

  constructor(readonly server: Server) {}

  /** Unset until the server has been asked. */
  get open(): Place | undefined {
    const { person, signedIn, kept } = this.server.visitor;
    if (signedIn) return this.#own;
    return person && { name: kept.conversation, started: kept.started };
  }

  forget() {
    this.#own = this.#finding = undefined;
  }

  async find(person: Person): Promise<Place> {
    const { visitor } = this.server;
    if (visitor.person === person && !this.open) {
      this.#finding ??= this.#resume(person);
      const finding = this.#finding;
      await finding.finally(() => {
        if (this.#finding === finding) this.#finding = undefined;
      });
    }
    if (visitor.person !== person || !this.open) throw new Left();
    return this.open;
  }

  async #resume(person: Person) {
    const { visitor } = this.server;
    const [latest] = (await this.server.conversations(person)).items;
    const { chosen } = visitor.kept;
    const name = chosen && chosen.latest === latest?.updated_at ? chosen.conversation : latest?.conversation;
    this.#own ??= { name: name ?? first, started: Boolean(latest) };
    visitor.onChange();
  }

  start() {
    const { visitor } = this.server;
    if (this.#own) this.#own.started = true;
    visitor.keep(visitor.signedIn ? {} : { started: true });
  }

  /** Opens an earlier conversation, or else a new one. */
  async choose(conversation = randomName()) {
    const { visitor } = this.server;
    const { person, signedIn } = visitor;
    if (!person) return;
    if (!signedIn) return visitor.keep({ conversation });
    this.#own = { name: conversation, started: true };
    visitor.onChange();
    const [latest] = (await this.server.conversations(person)).items;
    if (latest && this.#own?.name === conversation)
      visitor.keep({ chosen: { conversation, latest: latest.updated_at } });
  }
}
