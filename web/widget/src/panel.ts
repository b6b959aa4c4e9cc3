import { h } from "../../shared/element";
import { button } from "./dom";
import { historyList, type ListConversations } from "./history";
import { icon } from "./icons";
import type { Transcript } from "./transcript";
import css from "./widget.css?inline";

export interface Actions {
  send(text: string): void;
  stop(): void;
  /** Opens an earlier conversation, or else a new one. */
  choose(name?: string): void;
  list: ListConversations;
  opened(): void;
}

/** Black or white, whichever reads better on a colour such as #4f46e5. */
function inkOn(colour: string) {
  const light = (at: number) => (Number.parseInt(colour.slice(at, at + 2), 16) / 255) ** 2.2;
  return 0.2126 * light(1) + 0.7152 * light(3) + 0.0722 * light(5) > 0.18 ? "#000" : "#fff";
}

/** The launcher and the chat window, in a shadow root that the page's styles do not reach. */
export class Panel {
  readonly host = document.createElement("toolcrib-chat");
  readonly #input = h("textarea", {
    rows: "1",
    maxlength: "4000",
    "aria-label": "Message",
    placeholder: "Write a message",
  });
  readonly #title = h("strong");
  readonly #notice = h("p", { class: "problem notice", role: "alert" });
  readonly #launcher = button({ class: "launcher", "aria-label": "Open the chat" }, () => this.open(), icon("chat"));
  readonly #badge = h("span", { class: "badge", hidden: "" });
  readonly #question = h("div", { class: "question", role: "alertdialog", "aria-label": "Are you sure?", hidden: "" });
  readonly #stop: HTMLElement;
  readonly #historyButton: HTMLElement;
  readonly #window: HTMLElement;
  readonly #root: HTMLElement;
  #history?: HTMLElement;
  /** What was in the box when a sign-in began. */
  #setAside?: string;
  #notices = { passing: "", standing: "" };

  constructor(
    readonly transcript: Transcript,
    readonly actions: Actions,
    readonly inline: boolean,
  ) {
    const round = (label: string, name: string, act: () => void) =>
      button({ class: "round", "aria-label": label, title: label }, act, icon(name));
    this.#stop = round("Stop", "stop", () =>
      this.#askFirst("Stopping withdraws the request that waits for staff.", "Withdraw it", actions.stop),
    );
    this.#historyButton = round("Earlier conversations", "clock", () => this.#showHistory(!this.#history));
    const startAgain = () =>
      this.#askFirst(
        "A request still waits for staff. A new conversation will not show their decision.",
        "Start anyway",
        () => this.#choose(),
      );
    const composer = h(
      "div",
      { class: "composer" },
      this.#input,
      this.#stop,
      round("Send", "send", () => this.#submit()),
    );
    const header = h(
      "div",
      { class: "header" },
      this.#title,
      this.#historyButton,
      round("New conversation", "plus", startAgain),
      !inline && round("Close the chat", "close", () => this.close()),
    );
    this.#window = h(
      "div",
      { class: "window", role: inline ? "group" : "dialog" },
      header,
      transcript.element,
      this.#question,
      this.#notice,
      composer,
    );
    this.#root = h("div", { class: inline ? "root inline" : "root" }, this.#window, this.#launcher);
    this.#show(inline);
    this.#launcher.append(this.#badge);
    this.reset();

    this.#window.addEventListener("keydown", (event) => {
      // The page's own shortcuts must not fire while someone types here.
      event.stopPropagation();
      if (event.key === "Escape" && !inline) this.close();
      if (event.key === "Enter" && event.target === this.#input && !event.shiftKey && !event.isComposing) {
        event.preventDefault();
        this.#submit();
      }
    });
    // A constructed sheet needs no exception in the page's content security policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    const shadow = this.host.attachShadow({ mode: "open" });
    shadow.adoptedStyleSheets = [sheet];
    shadow.append(this.#root);
  }

  #submit() {
    const text = this.#input.value.trim();
    this.#input.value = "";
    if (!text) return;
    this.#showHistory(false);
    this.actions.send(text);
  }

  #choose(name?: string) {
    this.#showHistory(false);
    this.actions.choose(name);
    this.#input.focus();
  }

  #showHistory(shown: boolean) {
    this.#history?.remove();
    this.#history = shown ? historyList(this.actions.list, (name) => this.#choose(name)) : undefined;
    this.transcript.element.hidden = shown;
    if (this.#history) this.transcript.element.after(this.#history);
    this.#historyButton.setAttribute("aria-expanded", String(shown));
  }

  /** Acts at once, unless that would cost the visitor a request that waits for staff. */
  #askFirst(warning: string, action: string, act: () => void) {
    if (!this.transcript.waitsForStaff) return act();
    const answer = (then?: () => void) => () => {
      this.#question.hidden = true;
      this.#input.focus();
      then?.();
    };
    const stay = button({ class: "primary" }, answer(), "Keep waiting");
    const actions = h("div", { class: "actions" }, stay, button({ class: "plain" }, answer(act), action));
    this.#question.replaceChildren(h("p", {}, warning), actions);
    this.#question.hidden = false;
    stay.focus();
  }

  /** Puts a message that was not sent back in the box. */
  giveBack(message: string) {
    const before = (typed: string) => (typed ? `${message}\n${typed}` : message);
    if (this.#setAside === undefined) this.#input.value = before(this.#input.value);
    else this.#setAside = before(this.#setAside);
  }

  /** Hides the visitor's words until it is known whether they are still the one at the page. */
  conceal() {
    this.#setAside = (this.#setAside ?? "") + this.#input.value;
    this.#input.value = "";
    this.#root.classList.add("concealed");
  }

  get concealed() {
    return this.#setAside !== undefined;
  }

  reveal() {
    if (this.#setAside) this.#input.value = this.#setAside + this.#input.value;
    this.#setAside = undefined;
    this.#root.classList.remove("concealed");
  }

  /** Drops what the last visitor typed. What was typed since a sign-in began is the new one's. */
  forget() {
    if (this.concealed) this.#setAside = "";
    else this.#input.value = "";
  }

  /** Drops what belonged to the last conversation. */
  reset() {
    this.notice = "";
    this.busy = this.unread = false;
    this.#showHistory(false);
  }

  get isOpen() {
    return !this.#window.hidden;
  }

  #show(open: boolean) {
    this.#window.hidden = !open;
    this.#launcher.hidden = open;
  }

  open() {
    this.#show(true);
    this.transcript.element.scrollTop = this.transcript.element.scrollHeight;
    this.#input.focus();
    this.actions.opened();
  }

  close() {
    this.#show(this.inline);
    this.#launcher.focus();
  }

  dress({ title, greeting = "", accent, theme = "auto", position = "right" }: Toolcrib.Appearance) {
    const colour = accent && /^#[0-9a-f]{6}$/i.test(accent) ? accent : "#4f46e5";
    this.#title.textContent = title || "Chat";
    this.#window.setAttribute("aria-label", this.#title.textContent);
    this.transcript.greeting.textContent = greeting;
    this.#root.style.setProperty("--accent", colour);
    this.#root.style.setProperty("--on-accent", inkOn(colour));
    Object.assign(this.#root.dataset, { theme, position });
  }

  set notice(text: string) {
    this.#tell({ passing: text });
  }

  /** Shown whenever there is no other. */
  set standingNotice(text: string) {
    this.#tell({ standing: text });
  }

  #tell(change: { passing: string } | { standing: string }) {
    const { passing, standing } = Object.assign(this.#notices, change);
    if (this.#notice.textContent !== (passing || standing)) this.#notice.textContent = passing || standing;
  }

  set signedIn(signedIn: boolean) {
    this.#historyButton.hidden = !signedIn;
  }

  get unread() {
    return !this.#badge.hidden;
  }

  set unread(unread: boolean) {
    this.#badge.hidden = !unread;
    this.#launcher.title = unread ? "You have a new reply" : "";
  }

  set busy(busy: boolean) {
    this.#stop.hidden = !busy;
    if (!this.transcript.waitsForStaff) this.#question.hidden = true;
  }
}
