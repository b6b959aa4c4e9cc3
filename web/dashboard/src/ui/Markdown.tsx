import { useLayoutEffect, useRef } from "react";
import { markdown } from "../../../shared/markdown";

/** A model's reply as the widget shows it: Markdown, without HTML or images. */
export function Markdown({ text }: { text: string }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => element.current?.replaceChildren(...markdown(text)), [text]);
  return <div ref={element} className="reply markdown" />;
}
