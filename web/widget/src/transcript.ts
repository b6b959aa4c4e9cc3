import { h } from "../../shared/element";
import { markdown } from "../../shared/markdown";
import { ApprovalCard, connectCard, fileCard } from "./cards";
import { icon } from "./icons";
import type { Item, Schemas, Server } from "./server";

const effects = { none: "Not done", unknown: "May have happened", done: "Done" };

/** The conversation on screen, built from the feed's items. */
export class Transcript {
  readonly #said = h("div", { class: "stack", role: "log", "aria-label": "Conversation" });
  readonly #status = h("p", { class: "status", role: "status" });
  /** Messages that are sent and whose turn has not begun. */
  readonly #waiting = h("div", { class: "stack" });
  readonly greeting = h("p", { class: "reply" });
  readonly element = h(
    "div",
    { class: "transcript", tabindex: "0" },
    this.greeting,
    this.#said,
    this.#status,
    this.#waiting,
  );

  readonly #replies = new Map<string, { text: string; element: HTMLElement }>();
  readonly #tools = new Map<string, HTMLElement>();
  /** Whether each run that the feed has named is over. */
  readonly #ended = new Map<string, boolean>();
  #approvals: ApprovalCard[] = [];
  /** The cards that are over, and were not answered here. */
  readonly #overtaken = new WeakSet<Element>();
  #connects: HTMLElement[] = [];
  /** A turn has begun and is not over. */
  busy = false;
  /** The history has been shown, and what comes is news. */
  live = false;
  conversation = "";

  constructor(readonly server: Server) {}

  clear(conversation = "") {
    for (const part of [this.#said, this.#status, this.#waiting]) part.replaceChildren();
    this.#replies.clear();
    this.#tools.clear();
    this.#ended.clear();
    this.#approvals = [];
    this.#connects = [];
    this.busy = this.live = false;
    this.conversation = conversation;
  }

  get waitsForStaff() {
    return this.#approvals.some(({ card }) => card.kind === "staff");
  }

  hasEnded(run: string) {
    return this.#ended.get(run) ?? false;
  }

  /** Shows a message at once. Its turn replaces it. */
  expect(text: string): HTMLElement {
    const element = this.#waiting.appendChild(h("p", { class: "own" }, text));
    this.element.scrollTop = this.element.scrollHeight;
    return element;
  }

  /** Ties a message to its run, or drops it if the feed has shown that run already. */
  confirm(expected: HTMLElement, run: string) {
    if (expected.dataset.run) return;
    if (this.#ended.has(run)) expected.remove();
    expected.dataset.run = run;
  }

  #expected(run: string, text: string): HTMLElement | undefined {
    const sent = [...this.#waiting.children] as HTMLElement[];
    const found =
      sent.find(({ dataset }) => dataset.run === run) ??
      sent.find(({ dataset, textContent }) => !dataset.run && textContent === text);
    if (found) found.dataset.run = run;
    if (!this.#ended.has(run)) this.#ended.set(run, false);
    return found;
  }

  show(item: Item) {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    const pointed = this.#said.querySelector(".card:hover");
    this.#apply(item);
    // Scrolling would bring another card's buttons under a pointer that rests on this one.
    const held = pointed && (this.#approvals.length > 0 || this.#overtaken.has(pointed));
    if (!held && scrollHeight - scrollTop - clientHeight < 80) this.element.scrollTop = this.element.scrollHeight;
  }

  #closeApprovals(isOver: (card: Schemas["Card"]) => boolean) {
    for (const approval of this.#approvals.filter(({ card }) => isOver(card))) {
      if (this.live) approval.close();
      else approval.element.remove();
      if (!approval.answer) this.#overtaken.add(approval.element);
    }
    this.#approvals = this.#approvals.filter(({ card }) => !isOver(card));
  }

  #ask(cards: Schemas["Card"][]) {
    const same = (a: Schemas["Card"], b: Schemas["Card"]) => a.call === b.call && a.id === b.id;
    this.#closeApprovals((shown) => !cards.some((card) => same(card, shown)));
    for (const card of cards) {
      if (this.#approvals.some((shown) => same(card, shown.card))) continue;
      const approval = new ApprovalCard(this.server, card);
      this.#approvals.push(approval);
      this.#said.append(approval.element);
    }
  }

  #apply(item: Item) {
    const { id = "", text = "", run = "" } = item;
    if (item.type !== "live" && item.type !== "queued") this.#status.textContent = item.type === "status" ? text : "";
    switch (item.type) {
      case "live":
        this.live = true;
        return;
      case "queued": {
        const element = this.#expected(run, text) ?? this.#waiting.appendChild(h("p", { class: "own" }, text));
        element.dataset.run = run;
        if (!element.firstElementChild) element.append(h("small", {}, "Queued"));
        return;
      }
      case "turn":
        this.busy = true;
        for (const card of this.#connects.splice(0)) card.remove();
        this.#expected(run, text)?.remove();
        if (text) this.#said.append(h("p", { class: "own" }, text));
        return;
      case "text":
        this.#ask([]);
        return this.#write(id, text);
      case "discard":
        return this.#replies.get(id)?.element.remove();
      case "tool":
        return this.#startTool(item);
      case "tool_result":
        return this.#endTool(id, item.effect, item.output);
      case "file":
        this.#endTool(id);
        this.#said.append(fileCard(this.server, this.conversation, item));
        return;
      case "connect":
        this.#endTool(id, "none");
        this.#connects.push(this.#said.appendChild(connectCard(this.server, item)));
        return;
      case "waiting":
        return this.#ask(item.approvals ?? []);
      case "status":
        return this.#ask([]);
      case "done":
        this.#ask([]);
        this.#ended.set(run, true);
        this.busy = false;
        if (item.failed) this.#said.append(h("p", { class: "problem" }, "Something went wrong. Please try again."));
    }
  }

  #write(id: string, more: string) {
    const reply = this.#replies.get(id) ?? { text: "", element: this.#said.appendChild(h("div", { class: "reply" })) };
    reply.text += more;
    reply.element.replaceChildren(...markdown(reply.text));
    this.#replies.set(id, reply);
  }

  #startTool({ id = "", label, text, input, icon: name }: Item) {
    const line = [icon(name), label && h("b", {}, label), h("span", {}, text)];
    const element = input
      ? h("details", { class: "tool running" }, h("summary", {}, ...line), h("pre", { tabindex: "0" }, input))
      : h("div", { class: "tool running" }, h("p", {}, ...line));
    this.#tools.set(id, this.#said.appendChild(element));
  }

  #endTool(id: string, effect?: Item["effect"], output = "") {
    this.#closeApprovals(({ call }) => call === id);
    const element = this.#tools.get(id);
    element?.classList.remove("running");
    element?.querySelector("em")?.remove();
    if (effect) element?.firstElementChild?.append(h("em", {}, effects[effect]));
    if (output) element?.append(h("pre", { tabindex: "0" }, output));
  }
}
