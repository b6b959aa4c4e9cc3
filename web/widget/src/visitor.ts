import { randomName } from "../../shared/random";

/** What the browser keeps: random names and a time, and nothing that says who signed in or what was said. */
interface Kept {
  /** Stands for a visitor who is not signed in, as do conversation and started. */
  token: string;
  conversation: string;
  started: boolean;
  /** The conversation that a signed-in visitor chose, for as long as their latest message is the one at this time. */
  chosen?: { conversation: string; latest: string };
  /** The run whose end the visitor has yet to see. */
  awaited?: string;
}

/** Names whoever is at the page, so that what one person began is never finished as another. */
export type Person = `user ${string}` | `guest ${string}`;

/** The person for whom something was being done has left the page. */
export class Left extends Error {}

/** Reads a token's claims only to notice a change of person or its expiry; the server does the checking. */
function claimsOf(token: string): { sub?: string | number; exp?: number } {
  try {
    const claims = atob((token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/"));
    // As a double, a long number could stand for two people.
    return JSON.parse(claims.replace(/("sub"\s*:\s*)(\d+)/, '$1"$2"'));
  } catch {
    return { sub: token };
  }
}

/** Who is at the page. An identity token stays in memory. */
export class Visitor {
  readonly kept: Kept = { token: randomName(), conversation: randomName(), started: false };
  /** Counts the page's calls of identify. */
  signIns = 0;
  /** The page's function has yet to say who has signed in. */
  asking = false;
  #identity: Toolcrib.Identity;
  #token: Promise<string> = Promise.resolve("");
  /** What #token came to: empty for a guest, and unset when the page's function failed. */
  #known? = "";

  constructor(
    readonly storageKey: string,
    readonly onChange: () => void,
  ) {
    this.reload();
  }

  /** Takes up what another tab stored. */
  reload() {
    try {
      Object.assign(this.kept, JSON.parse(localStorage.getItem(this.storageKey) ?? "{}"));
    } catch {
      // Without storage the conversation lasts as long as the page.
    }
  }

  keep(change: Partial<Kept>) {
    this.reload();
    Object.assign(this.kept, change);
    try {
      localStorage.setItem(this.storageKey, JSON.stringify(this.kept));
    } catch {
      // As in reload.
    }
    this.onChange();
  }

  #holder(token: string): Person {
    return token ? `user ${claimsOf(token).sub}` : `guest ${this.kept.token}`;
  }

  /** Unset while nobody can tell. */
  get person() {
    return this.#known === undefined ? undefined : this.#holder(this.#known);
  }

  get signedIn() {
    return Boolean(this.#known);
  }

  identify(identity: Toolcrib.Identity) {
    this.signIns++;
    this.#identity = identity;
    if (typeof identity === "function") {
      this.asking = true;
      this.onChange();
      this.renew();
    } else {
      this.#token = Promise.resolve(identity ?? "");
      this.#become(identity ?? "");
    }
  }

  /** Asks the page for the token again, and reports whether it can be asked. */
  renew(): boolean {
    const identity = this.#identity;
    if (typeof identity !== "function") return false;
    const token = (async () => (await identity()) ?? "")();
    this.#token = token;
    token
      .catch((error) => console.error("Toolcrib: the identity function failed.", error) as undefined)
      .then((fresh) => this.#token === token && this.#become(fresh));
    return true;
  }

  #become(token?: string) {
    const before = this.person;
    this.#known = token;
    this.asking = false;
    // What was said before signing in must not greet the next person after signing out.
    if (token && this.person !== before) this.keep({ token: randomName(), started: false });
    else this.onChange();
  }

  /** The token of the present sign-in, for which the page is asked again if it is of no use. */
  async #current(usable: (token: string) => boolean): Promise<string> {
    const [asked, signIns] = [this.#token, this.signIns];
    const token = await asked.catch(() => undefined);
    if (token !== undefined && usable(token)) return token;
    if (signIns !== this.signIns) throw new Left();
    if (asked === this.#token) this.renew();
    return this.#token;
  }

  /** Who is acting now, once a sign-in that is under way has settled. */
  async who(): Promise<Person> {
    return this.#holder(await this.#current(() => true));
  }

  async headers(person: Person): Promise<Record<string, string>> {
    const token = await this.#current((held) => (claimsOf(held).exp ?? Infinity) * 1000 > Date.now());
    if (this.#holder(token) !== person) throw new Left();
    return token ? { Authorization: `Bearer ${token}` } : { "Toolcrib-Visitor": this.kept.token };
  }
}
