import { h } from "../../shared/element";
import { button } from "./dom";
import type { Schemas } from "./server";

export type ListConversations = (cursor?: string) => Promise<Schemas["ListPastConversation"]>;

const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A signed-in visitor's conversations, read a page at a time. */
export function historyList(list: ListConversations, choose: (name: string) => void): HTMLElement {
  const element = h("nav", { class: "history", "aria-label": "Your conversations" });
  const entry = ({ conversation, last_message, updated_at }: Schemas["PastConversation"]) =>
    button(
      {},
      () => choose(conversation),
      h("span", {}, last_message),
      h("small", {}, moment.format(new Date(updated_at))),
    );
  function offer(label: string, cursor?: string) {
    const more = button({ class: "more" }, () => read(cursor, more), label);
    element.append(more);
  }
  async function read(cursor?: string, pressed?: HTMLElement) {
    pressed?.remove();
    try {
      const { items, next_cursor } = await list(cursor);
      element.append(...items.map(entry));
      if (next_cursor) offer("Show more", next_cursor);
      else if (!element.firstChild) element.append(h("p", { class: "status" }, "You have no conversations yet."));
    } catch {
      offer("They could not be loaded. Try again", cursor);
    }
  }
  read();
  return element;
}
