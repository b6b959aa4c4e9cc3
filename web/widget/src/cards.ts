import { h } from "../../shared/element";
import { questionFields } from "../../shared/question";
import { button } from "./dom";
import { type Item, isFinal, type Schemas, type Server } from "./server";

/** Runs a card's action with its controls off, and says so in the card if that fails. */
async function act(controls: HTMLFieldSetElement, action: () => Promise<unknown>) {
  controls.disabled = true;
  controls.parentElement?.querySelector(".problem")?.remove();
  try {
    await action();
  } catch (error) {
    controls.disabled = false;
    controls.after(
      h(
        "p",
        { class: "problem", role: "alert" },
        isFinal(error) ? `That did not work: ${error.message}.` : "That did not go through. Try again.",
      ),
    );
  }
}

/** An approval, or a question of an MCP server's. It keeps its place and its height when it is over, so that no other card slides under the pointer. */
export class ApprovalCard {
  readonly element: HTMLElement;
  /** What the visitor chose here. */
  answer = "";
  readonly #controls = h("fieldset", { class: "actions" });
  readonly #subject: string;

  constructor(
    server: Server,
    readonly card: Schemas["Card"],
  ) {
    this.#subject = card.label ? `${card.label}: ` : "";
    if (card.kind === "staff") {
      this.element = h("p", { class: "card waiting" }, `${this.#subject}Waiting for a member of staff to approve.`);
      return;
    }
    if (card.question) {
      this.element = this.#question(server, card.question);
      return;
    }
    const controls = this.#controls;
    const choice = (text: string, style: string, decision: Schemas["Decision"]) => {
      const choose = () =>
        act(controls, async () => {
          await server.insist(`/approvals/${card.id}`, decision);
          this.answer = decision.decision === "deny" ? "You denied this." : "You approved this.";
          this.close();
        });
      return button({ class: style }, choose, text);
    };
    controls.append(
      choice("Approve", "primary", { decision: "approve" }),
      choice("Deny", "plain", { decision: "deny" }),
    );
    if (card.can_remember) controls.append(choice("Always allow", "plain", { decision: "approve", remember: true }));
    this.element = h(
      "div",
      { class: "card", role: "group", "aria-label": "Approval" },
      h("strong", {}, `${this.#subject}Do you approve?`),
      h("pre", { tabindex: "0" }, card.prompt),
      controls,
    );
  }

  #question(server: Server, question: Schemas["ServerQuestion"]) {
    const [controls, fields] = [this.#controls, questionFields(question)];
    const send = (answer: Schemas["QuestionAnswer"]) =>
      act(controls, async () => {
        await server.insist(`/questions/${question.id}`, answer);
        this.answer = answer.action === "accept" ? "You answered this." : "You declined this.";
        this.close();
      });
    controls.append(
      h("button", { class: "primary" }, question.url ? "Done" : "Answer"),
      button({ class: "plain" }, () => send({ action: "decline" }), "Decline"),
    );
    const heading = h("strong", {}, `${this.#subject}A question for you`);
    const form = h("form", { class: "card", "aria-label": "Question" }, heading, fields.element, controls);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      send({ action: "accept", content: fields.read() });
    });
    return form;
  }

  close() {
    const { element } = this;
    element.style.minHeight = `${element.getBoundingClientRect().height}px`;
    if (this.card.kind === "staff") element.textContent = `${this.#subject}The wait for staff is over.`;
    else
      this.#controls.replaceChildren(h("span", { class: "waiting" }, this.answer || "This no longer waits for you."));
    this.#controls.disabled = false;
    for (const control of element.querySelectorAll<HTMLInputElement>("input, select")) control.disabled = true;
  }
}

/** A link could not carry the visitor's credential, so the file is fetched and then saved. */
export function fileCard(server: Server, conversation: string, { file = "", name = "" }: Item): HTMLElement {
  const controls = h("fieldset", { class: "actions" });
  async function save() {
    // Untyped, so that no browser shows a page of the model's in the site's origin.
    const href = URL.createObjectURL(
      new Blob([await server.file(conversation, file)], { type: "application/octet-stream" }),
    );
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    controls.disabled = false;
  }
  controls.append(button({ class: "primary" }, () => act(controls, save), "Download"));
  return h("div", { class: "card", role: "group", "aria-label": "Document" }, h("strong", {}, name), controls);
}

/** The window that connects an account hands its code back, or the visitor pastes it where it cannot. */
export function connectCard(server: Server, { name = "", url = "" }: Item): HTMLElement {
  const code = h("input", { "aria-label": "Code", placeholder: "Or paste code", autocomplete: "off" });
  const controls = h("fieldset", { class: "actions" });
  const card = h(
    "div",
    { class: "card", role: "group", "aria-label": "Connect an account" },
    h("strong", {}, `Connect your ${name} account to go on.`),
    controls,
  );
  const confirm = (text: string) =>
    act(controls, async () => {
      await server.post("/connections/confirm", { code: text });
      card.replaceChildren(`${name} is connected.`);
    });
  function open() {
    const popup = window.open(url, "_blank", "popup,width=520,height=680");
    controls.append(code, submit);
    addEventListener("message", function receive({ source, origin, data }: MessageEvent<{ code?: string } | null>) {
      if (source !== popup || origin !== new URL(url).origin || !data?.code) return;
      removeEventListener("message", receive);
      popup?.close();
      confirm(data.code);
    });
  }
  const submit = button({ class: "plain" }, () => confirm(code.value), "Confirm");
  controls.append(button({ class: "primary" }, open, "Connect"));
  return card;
}
