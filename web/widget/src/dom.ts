import { type Child, h } from "../../shared/element";

export function button(attributes: Record<string, string>, act: () => void, ...children: Child[]) {
  const element = h("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", act);
  return element;
}

export const sleep = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Text that was cut inside an emoji holds half of it, which the server refuses. The oldest browsers send it as it is. */
export const wellFormed = (text: string) => text.toWellFormed?.() ?? text;
