interface Kept {
  /** Stands for a visitor who is not signed in. */
  token: string;
  conversation: string;
  started: boolean;
}

const random = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(5)), (n) => n.toString(36).padStart(7, "0")).join("");

/** Reads a token's claims only to notice a change of person or its expiry; the server does the checking. */
function claimsOf(token: string): { sub?: string | number; exp?: number } {
  try {
    return JSON.parse(atob((token.split(".")[1] ?? "").replaceAll("-", "+").replaceAll("_", "/")));
  } catch {
    return { sub: token };
  }
}

/** Who is at the page. The browser keeps random names only; an identity token stays in memory. */
export class Visitor {
  #kept: Kept = { token: random(), conversation: random(), started: false };
  #identity: Toolcrib.Identity;
  #token: Promise<string> = Promise.resolve("");
  #subject = "";

  constructor(
    readonly storageKey: string,
    readonly onChange: () => void,
  ) {
    this.reload();
  }

  /** Takes up what another tab stored. */
  reload() {
    try {
      Object.assign(this.#kept, JSON.parse(localStorage.getItem(this.storageKey) ?? "{}"));
    } catch {
      // Without storage the conversation lasts as long as the page.
    }
  }

  #keep(change: Partial<Kept>) {
    this.reload();
    Object.assign(this.#kept, change);
    try {
      localStorage.setItem(this.storageKey, JSON.stringify(this.#kept));
    } catch {
      // As in reload.
    }
    this.onChange();
  }

  get conversation() {
    return this.#kept.conversation;
  }

  get started() {
    return this.#kept.started;
  }

  get signedIn() {
    return this.#subject !== "";
  }

  /** Differs whenever another conversation must be shown. */
  get place() {
    return JSON.stringify([this.#subject || [this.#kept.token], this.conversation]);
  }

  start() {
    this.#keep({ started: true });
  }

  startAgain() {
    this.#keep({ conversation: random() });
  }

  identify(identity: Toolcrib.Identity) {
    this.#identity = identity;
    this.renew();
  }

  /** Asks the page for the token again, and reports whether that can give a new one. */
  renew(): boolean {
    const identity = this.#identity;
    const token = (async () => (typeof identity === "function" ? await identity() : identity) ?? "")();
    this.#token = token;
    token.then((fresh) => this.#token === token && this.#become(fresh && String(claimsOf(fresh).sub)), console.error);
    return typeof identity === "function";
  }

  #become(subject: string) {
    if (subject === this.#subject) return this.onChange();
    this.#subject = subject;
    // What was said before signing in must not greet the next person after signing out.
    if (subject) this.#keep({ token: random() });
    else this.onChange();
  }

  async headers(): Promise<Record<string, string>> {
    const current = await this.#token.catch(() => undefined);
    if (current === undefined || (claimsOf(current).exp ?? Infinity) * 1000 < Date.now()) this.renew();
    const token = await this.#token;
    return token ? { Authorization: `Bearer ${token}` } : { "Toolcrib-Visitor": this.#kept.token };
  }
}
