type Child = Node | string | false | undefined;

/** Makes an element. Strings become text nodes, so nothing in the widget is ever parsed as HTML. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

export function button(attributes: Record<string, string>, act: () => void, ...children: Child[]) {
  const element = h("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", act);
  return element;
}

export const sleep = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Text that was cut inside an emoji holds half of it, which the server refuses. The oldest browsers send it as it is. */
export const wellFormed = (text: string) => text.toWellFormed?.() ?? text;
