import { button, h } from "./dom";
import { icon } from "./icons";
import type { Transcript } from "./transcript";
import css from "./widget.css?inline";

export interface Actions {
  send(text: string): void;
  stop(): void;
  startAgain(): void;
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
  readonly input = h("textarea", {
    rows: "1",
    maxlength: "4000",
    "aria-label": "Message",
    placeholder: "Write a message",
  });
  readonly #title = h("strong");
  readonly #notice = h("p", { class: "problem notice", role: "alert" });
  readonly #launcher = button({ class: "launcher", "aria-label": "Open the chat" }, () => this.open(), icon("chat"));
  readonly #stop: HTMLElement;
  readonly #window: HTMLElement;
  readonly #root: HTMLElement;

  constructor(
    readonly transcript: Transcript,
    readonly actions: Actions,
    readonly inline: boolean,
  ) {
    const round = (label: string, name: string, act: () => void) =>
      button({ class: "round", "aria-label": label, title: label }, act, icon(name));
    this.#stop = round("Stop", "stop", actions.stop);
    const composer = h(
      "div",
      { class: "composer" },
      this.input,
      this.#stop,
      round("Send", "send", () => this.#submit()),
    );
    const header = h(
      "div",
      { class: "header" },
      this.#title,
      round("New conversation", "plus", actions.startAgain),
      !inline && round("Close the chat", "close", () => this.close()),
    );
    this.#window = h(
      "div",
      { class: "window", role: inline ? "group" : "dialog" },
      header,
      transcript.element,
      this.#notice,
      composer,
    );
    this.#root = h("div", { class: inline ? "root inline" : "root" }, this.#window, this.#launcher);
    this.#show(inline);
    this.#stop.hidden = true;

    this.#window.addEventListener("keydown", (event) => {
      // The page's own shortcuts must not fire while someone types here.
      event.stopPropagation();
      if (event.key === "Escape" && !inline) this.close();
      if (event.key === "Enter" && event.target === this.input && !event.shiftKey && !event.isComposing) {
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
    const text = this.input.value.trim();
    this.input.value = "";
    if (text) this.actions.send(text);
  }

  #show(open: boolean) {
    this.#window.hidden = !open;
    this.#launcher.hidden = open;
  }

  open() {
    this.#show(true);
    this.transcript.element.scrollTop = this.transcript.element.scrollHeight;
    this.input.focus();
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
    this.#notice.textContent = text;
  }

  set busy(busy: boolean) {
    this.#stop.hidden = !busy;
  }
}
