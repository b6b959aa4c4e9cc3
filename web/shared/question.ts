// The form of an MCP server's question, for the widget and the dashboard. All its text is the server's, and stays text.
import { h } from "./element";

interface Choices {
  enum?: string[];
  enumNames?: string[];
  oneOf?: { const: string; title?: string }[];
  anyOf?: { const: string; title?: string }[];
}

interface Property extends Choices {
  type?: string;
  title?: string;
  description?: string;
  format?: string;
  default?: Value;
  minimum?: number;
  maximum?: number;
  items?: Choices;
}

type Value = string | number | boolean | string[];

const listOf = <T>(value: T[] | undefined) => (Array.isArray(value) ? value : []);

const choicesOf = (from: Choices = {}): [value: string, text: string][] => [
  ...listOf(from.enum).map((value, i): [string, string] => [value, String(from.enumNames?.[i] ?? value)]),
  ...listOf(from.oneOf ?? from.anyOf).map((one): [string, string] => [one.const, String(one.title ?? one.const)]),
];

function tick(text: string, checked: boolean) {
  const box = Object.assign(h("input", { type: "checkbox" }), { checked });
  return { box, label: h("label", { class: "tick" }, box, text) };
}

const inputTypes: Record<string, string> = { email: "email", uri: "url", date: "date", "date-time": "datetime-local" };

function field(title: string, property: Property, required: boolean): [HTMLElement, () => Value | undefined] {
  const { type, format = "", default: given, minimum, maximum } = property;
  if (type === "boolean") {
    const { box, label } = tick(title, given === true);
    return [label, () => box.checked];
  }
  const caption = required ? title : `${title} (optional)`;
  if (type === "array") {
    const chosen = Array.isArray(given) ? given : [];
    const ticks = choicesOf(property.items).map(([value, text]) => ({ value, ...tick(text, chosen.includes(value)) }));
    const read = () => ticks.filter(({ box }) => box.checked).map(({ value }) => value);
    const group = h("fieldset", {}, h("legend", {}, caption), ...ticks.map(({ label }) => label));
    return [group, () => (required || given || read().length > 0 ? read() : undefined)];
  }
  const [choices, numeric] = [choicesOf(property), type === "number" || type === "integer"];
  const control =
    choices.length > 0
      ? h("select", {}, h("option"), ...choices.map(([value, text]) => h("option", { value }, text)))
      : h("input", { type: numeric ? "number" : (inputTypes[format] ?? "text"), autocomplete: "off" });
  if (numeric) Object.assign(control, { step: type === "integer" ? 1 : "any", min: minimum ?? "", max: maximum ?? "" });
  Object.assign(control, { required, value: given ?? "" });
  function read() {
    if (control.value === "") return undefined;
    if (format === "date-time") return new Date(control.value).toISOString();
    return numeric ? Number(control.value) : control.value;
  }
  return [h("label", {}, h("span", {}, caption), control), read];
}

/** A question's message with its fields or its link, and the way to read what has been filled in. */
export function questionFields({ message, schema, url }: { message: string; schema?: unknown; url?: string }) {
  const { properties, required } = (schema ?? {}) as { properties?: Record<string, Property>; required?: string[] };
  const element = h("div", { class: "asked" }, h("p", {}, message));
  if (url) element.append(h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url));
  const readers = Object.entries(properties ?? {}).map(([name, property]) => {
    const [control, read] = field(String(property?.title ?? name), property ?? {}, listOf(required).includes(name));
    element.append(h("div", {}, control, property?.description && h("small", {}, String(property.description))));
    return [name, read] as const;
  });
  return { element, read: () => Object.fromEntries(readers.map(([name, read]) => [name, read()])) };
}
