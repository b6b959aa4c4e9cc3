import type { Schemas } from "../../api/types";
import { isObject, tryParseJson } from "../../lib/json";
import { shellWords } from "./shellWords";

type Parameter = Schemas["Parameter"];

export interface ImportedRequest {
  http: Schemas["HTTP"];
  auth?: Schemas["Auth"];
}

export const isCurl = (text: string) => /^\s*(\$\s+)?curl\s/.test(text);

const longNames: Record<string, string> = {
  X: "request",
  H: "header",
  d: "data",
  F: "form",
  u: "user",
  A: "user-agent",
  e: "referer",
  b: "cookie",
  G: "get",
  I: "head",
  o: "output",
  m: "max-time",
  w: "write-out",
  L: "location",
  s: "silent",
  S: "show-error",
  v: "verbose",
  i: "include",
  f: "fail",
  g: "globoff",
  N: "no-buffer",
  k: "insecure",
};
const dataOptions = ["data", "data-raw", "data-binary", "data-ascii", "data-urlencode", "json"];
const headerOptions: Record<string, string> = { "user-agent": "User-Agent", referer: "Referer", cookie: "Cookie" };
const withValue = [
  "request",
  "url",
  "header",
  "form",
  "form-string",
  "user",
  "oauth2-bearer",
  "output",
  "max-time",
  "connect-timeout",
  "retry",
  "write-out",
  ...dataOptions,
  ...Object.keys(headerOptions),
];
const withoutValue = [
  "get",
  "head",
  "location",
  "silent",
  "show-error",
  "verbose",
  "include",
  "fail",
  "fail-with-body",
  "globoff",
  "no-buffer",
  "compressed",
  // The certificate is checked all the same.
  "insecure",
  "http1.1",
  "http2",
];
const setByClient = /^(host|content-length|connection|accept-encoding|transfer-encoding|te)$/i;
const holdsSecret = /^(?!.*idempotency)(cookie|(.*[-_])?(api[-_]?key|key|token|secret))$/i;

/** Splits a command into options with their long names. A bare word is a `url`. */
function optionsOf(command: string): [name: string, value: string][] {
  const words = shellWords(command.replace(/^\s*\$\s+/, "")).slice(1);
  const options: [string, string][] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (!word.startsWith("-")) {
      options.push(["url", word]);
      continue;
    }
    const long = word.startsWith("--");
    const [name, attached] = long ? cut(word.slice(2), "=") : [longNames[word.charAt(1)] ?? "", word.slice(2)];
    if (withValue.includes(name)) {
      options.push([name, attached || (words.shift() ?? "")]);
    } else if (withoutValue.includes(name)) {
      options.push([name, ""]);
      if (attached && !long) words.unshift(`-${attached}`);
    } else {
      throw new Error(`has the option ${long ? `--${name}` : word.slice(0, 2)}, which has no counterpart in a tool`);
    }
  }
  return options;
}

function cut(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at + 1)];
}

/** Turns a curl command into a request. Its credential goes into `auth`, where it is stored as a secret. */
export function parseCurl(command: string): ImportedRequest {
  if (!isCurl(command)) throw new Error("must start with curl");
  const options = optionsOf(command);
  const all = (...names: string[]) => options.filter(([name]) => names.includes(name)).map(([, value]) => value);
  const has = (name: string) => all(name).length > 0;
  if (all("url").length !== 1) throw new Error("must have exactly one URL");
  if (
    all("data", "data-binary", "data-ascii", "json").some((data) => data.startsWith("@")) ||
    all("form").some((part) => /^[^=]*=[@<]/.test(part))
  ) {
    throw new Error("reads a file, which a tool cannot do; put the content in the command");
  }

  const [address, search] = cut(cut(all("url").join(""), "#")[0], "?");
  const data = options
    .filter(([name]) => dataOptions.includes(name))
    .map(([name, value]) => (name === "data-urlencode" ? encodePair(value) : value))
    .join("&");
  const query = [...new URLSearchParams(has("get") ? `${search}&${data}` : search)].map(([name, value]) => ({
    name,
    value,
  }));
  const headers = [
    ...all("header").map((header) => cut(header, ":")),
    ...options.flatMap(([name, value]) => (headerOptions[name] ? [[headerOptions[name], value]] : [])),
    ...all("oauth2-bearer").map((token) => ["Authorization", `Bearer ${token}`]),
  ]
    .map(([name = "", value = ""]) => ({ name: name.trim(), value: value.trim() }))
    .filter(({ name, value }) => value && !setByClient.test(name));

  const parts = all("form", "form-string").map((part) => cut(part, "="));
  const body =
    parts.length > 0
      ? { body: fieldsOf(parts), body_format: "multipart" as const }
      : bodyOf(has("get") ? "" : data, headers);
  const auth = withoutVariables(takeAuth(all("user").at(-1), headers, query));
  const method = all("request").at(-1)?.toUpperCase() ?? (has("head") ? "HEAD" : body ? "POST" : "GET");
  // A parameter with no value would become an input, so an empty one stays in the address.
  const empty = query
    .filter(({ value }) => !value)
    .map(({ name }) => `${encodeURIComponent(name)}=`)
    .join("&");
  const url = `${address.includes("://") ? "" : "https://"}${address}${empty && `?${empty}`}`;
  const listed = (parameters: Parameter[]) =>
    parameters.length > 0 ? (asWritten(parameters) as Parameter[]) : undefined;
  return {
    http: {
      method,
      url,
      query: listed(query.filter(({ value }) => value)),
      headers: listed(headers),
      ...(asWritten(body) as typeof body),
    },
    auth,
  };
}

/** Escapes the braces that would be read as placeholders, as in query{viewer{login}}. A value that is one, or has a claim, stays. */
function asWritten(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(asWritten);
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, asWritten(member)]));
  if (typeof value !== "string" || /^\{[\w.-]+\}$|\{\{auth\./.test(value)) return value;
  return value.replace(/\{(?=\{?[^\s{}"]+\})/g, "\\{");
}

const encodePair = (pair: string) => new URLSearchParams([cut(pair, "=")]).toString();

/** Takes the first matching parameter out of a list. */
function take(parameters: Parameter[], name: RegExp): Parameter | undefined {
  const at = parameters.findIndex((parameter) => name.test(parameter.name) && !/^\{.*\}$/.test(parameter.value ?? ""));
  return at < 0 ? undefined : parameters.splice(at, 1)[0];
}

function fieldsOf(pairs: [string, string][]): Record<string, string | string[]> {
  const fields = new Map<string, string | string[]>();
  for (const [name, value] of pairs) {
    const list = name.replace(/\[\]$/, "");
    if (list === name && fields.has(name)) throw new Error(`repeats the field ${name}, which a form body cannot`);
    fields.set(list, list === name ? value : [fields.get(list) ?? [], value].flat());
  }
  return Object.fromEntries(fields);
}

function bodyOf(data: string, headers: Parameter[]): Pick<Schemas["HTTP"], "body" | "body_format"> | undefined {
  if (!data) return undefined;
  const contentType = take(headers, /^content-type$/i);
  const type = contentType?.value ?? "";
  const value = tryParseJson(data);
  const isForm = type ? type.includes("x-www-form-urlencoded") : value === undefined && data.includes("=");
  if (isForm) return { body: fieldsOf([...new URLSearchParams(data)]), body_format: "form" };
  const isJson = value !== undefined && (!type || type.includes("json"));
  if (contentType && !(isJson && type.startsWith("application/json"))) headers.push(contentType);
  return isJson ? { body: value } : { body: data, body_format: "text" };
}

function takeAuth(user: string | undefined, headers: Parameter[], query: Parameter[]): Schemas["Auth"] | undefined {
  if (user) {
    const [username, password] = cut(user, ":");
    // Some APIs take their key as the user name, which would be stored in the clear.
    return password
      ? { type: "basic", username, password }
      : {
          type: "header",
          name: "Authorization",
          value: isVariable(username) ? username : `Basic ${btoa(`${username}:`)}`,
        };
  }
  const header = take(headers, /^authorization$/i) ?? take(headers, holdsSecret);
  if (header) {
    const token = /^Bearer +(.+)/i.exec(header.value ?? "")?.[1];
    if (!/^authorization$/i.test(header.name)) return { type: "api_key", name: header.name, key: header.value };
    return token ? { type: "bearer", token } : { type: "header", name: header.name, value: header.value };
  }
  const key = take(query, /^(api[-_]?key|key|access_token|token)$/i);
  return key && { type: "api_key", in: "query", name: key.name, key: key.value };
}

const isVariable = (text: string) => /(^|\s)\$\{?[A-Z_][A-Z\d_]*\}?$/.test(text);

/** A shell variable is not the secret itself. Leaving it out has the form ask for the real one. */
const withoutVariables = (auth: Schemas["Auth"] | undefined): Schemas["Auth"] | undefined =>
  auth && Object.fromEntries(Object.entries(auth).filter(([, value]) => !isVariable(String(value))));
