import { button, h } from "./dom";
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

export function approvalCard(server: Server, card: Schemas["Card"]): HTMLElement {
  const subject = card.label ? `${card.label}: ` : "";
  if (card.kind === "staff")
    return h("p", { class: "card waiting" }, `${subject}Waiting for a member of staff to approve.`);
  const controls = h("fieldset", { class: "actions" });
  const choice = (text: string, style: string, decision: Schemas["Decision"]) =>
    button({ class: style }, () => act(controls, () => server.insist(`/approvals/${card.id}`, decision)), text);
  controls.append(choice("Approve", "primary", { decision: "approve" }), choice("Deny", "plain", { decision: "deny" }));
  if (card.can_remember) controls.append(choice("Always allow", "plain", { decision: "approve", remember: true }));
  return h(
    "div",
    { class: "card", role: "group", "aria-label": "Approval" },
    h("strong", {}, `${subject}Do you approve?`),
    h("pre", { tabindex: "0" }, card.prompt),
    controls,
  );
}

/** A link could not carry the visitor's credential, so the file is fetched and then saved. */
export function fileCard(server: Server, { file = "", name = "" }: Item): HTMLElement {
  const controls = h("fieldset", { class: "actions" });
  async function save() {
    // Untyped, so that no browser shows a page of the model's in the site's origin.
    const href = URL.createObjectURL(new Blob([await server.file(file)], { type: "application/octet-stream" }));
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
