import { h } from "../../shared/element";

const paths = new Map(
  Object.entries({
    bell: "M6 16v-5a6 6 0 0 1 12 0v5l2 2H4zM10 21h4",
    book: "M5 19V5a2 2 0 0 1 2-2h12v14H7a2 2 0 0 0 0 4h12M9 7h6",
    calendar: "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4",
    card: "M3 6h18v12H3zM3 10h18M7 15h3",
    cart: "M3 4h2.5l2 11h11l2-8H6.5M9 19.5h.01M17 19.5h.01",
    chat: "M4 5h16v11h-9l-4 4v-4H4z",
    clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
    close: "M6 6l12 12M18 6L6 18",
    file: "M6 3h8l4 4v14H6zM14 3v4h4M9 13h6M9 17h6",
    globe: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM3 12h18M12 3c5 5 5 13 0 18-5-5-5-13 0-18",
    list: "M9 6h11M9 12h11M9 18h11M4 6h.01M4 12h.01M4 18h.01",
    mail: "M3 5h18v14H3zM3 7l9 6 9-6",
    package: "M12 3l8 4v10l-8 4-8-4V7zM4 7l8 4 8-4M12 11v10",
    plus: "M12 5v14M5 12h14",
    receipt: "M6 3h12v18l-3-2-3 2-3-2-3 2zM9 8h6M9 12h6",
    search: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5L20 20",
    send: "M12 19V5M6 11l6-6 6 6",
    stop: "M7 7h10v10H7z",
    truck: "M2 6h12v10H2zM14 9h4l3 4v3h-7M7 19h.01M17 19h.01",
    user: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM5 21a7 6 0 0 1 14 0",
  }),
);
const anyTool = "M13 3L5 14h6l-1 7 8-11h-6z";
const svgSpace = "http://www.w3.org/2000/svg";

/** Draws an icon of the set, or a builder's own SVG as an image, in which no script can run. */
export function icon(name = ""): Element {
  if (name.includes("<")) {
    const svg = name.includes("xmlns=") ? name : name.replace("<svg", `<svg xmlns="${svgSpace}"`);
    const source = `data:image/svg+xml,${encodeURIComponent(svg)}`;
    if (!svg.includes("currentColor")) return h("img", { class: "icon", alt: "", src: source });
    const mask = h("span", { class: "icon mask" });
    mask.style.setProperty("--shape", `url("${source}")`);
    return mask;
  }
  const svg = document.createElementNS(svgSpace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(svgSpace, "path")).setAttribute("d", paths.get(name) ?? anyTool);
  return svg;
}
