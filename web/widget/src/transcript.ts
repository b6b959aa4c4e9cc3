import { approvalCard, connectCard, fileCard } from "./cards";
import { h } from "./dom";
import { icon } from "./icons";
import { markdown } from "./markdown";
import type { Item, Server } from "./server";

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
  #approvals: HTMLElement[] = [];
  #connects: HTMLElement[] = [];
  /** A turn has begun and is not over. */
  busy = false;

  constructor(readonly server: Server) {}

  clear() {
    for (const part of [this.#said, this.#status, this.#waiting]) part.replaceChildren();
    this.#replies.clear();
    this.#tools.clear();
    this.busy = false;
  }

  /** Shows a message at once. Its turn replaces it. */
  expect(text: string): HTMLElement {
    const element = this.#waiting.appendChild(h("p", { class: "own" }, text));
    this.element.scrollTop = this.element.scrollHeight;
    return element;
  }

  show(item: Item) {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    this.#apply(item);
    if (scrollHeight - scrollTop - clientHeight < 80) this.element.scrollTop = this.element.scrollHeight;
  }

  #apply(item: Item) {
    const { id = "", text = "" } = item;
    if (item.type !== "live") this.#status.textContent = item.type === "status" ? text : "";
    switch (item.type) {
      case "turn":
        this.busy = true;
        for (const card of this.#connects.splice(0)) card.remove();
        [...this.#waiting.children].find((sent) => sent.textContent === text)?.remove();
        if (text) this.#said.append(h("p", { class: "own" }, text));
        return;
      case "text":
        return this.#write(id, text);
      case "discard":
        return this.#replies.get(id)?.element.remove();
      case "tool":
        return this.#startTool(item);
      case "tool_result":
        return this.#endTool(id, item.failed, item.output);
      case "file":
        this.#endTool(id);
        this.#said.append(fileCard(this.server, item));
        return;
      case "connect":
        this.#endTool(id, true);
        this.#connects.push(this.#said.appendChild(connectCard(this.server, item)));
        return;
      case "waiting":
        this.#approvals = (item.approvals ?? []).map((card) => this.#said.appendChild(approvalCard(this.server, card)));
        return;
      case "resumed":
        for (const card of this.#approvals.splice(0)) card.remove();
        return;
      case "done":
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

  #endTool(id: string, failed = false, output = "") {
    const element = this.#tools.get(id);
    element?.classList.remove("running");
    if (failed) element?.firstElementChild?.append(h("em", {}, "Not done"));
    if (output) element?.append(h("pre", { tabindex: "0" }, output));
  }
}
