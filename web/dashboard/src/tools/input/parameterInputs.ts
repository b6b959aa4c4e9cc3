import type { Schemas, Tool } from "../../api/types";
import { Unparsed } from "../../form/lens";
import { asObject } from "../../lib/json";
import { inputsOf, withInput, withoutInput } from "../inputSchema";

type Parameter = Schemas["Parameter"];
type Http = Tool["http"];

const placeholders = (text: string) => [...text.matchAll(/(?<![\\{])\{([^\s{}"]+)\}/g)].map(([, name = ""]) => name);

/** The inputs that fill a parameter. One with no value is the input of its own name, unless the value is a stored secret. */
const inputsIn = ({ name, value, secret }: Parameter) =>
  value ? placeholders(String(value)) : name && !secret ? [name] : [];

export const holdsClaim = ({ value }: Parameter) => String(value).includes("{{auth.");

const parametersOf = (http: Http) => [...(http?.query ?? []), ...(http?.headers ?? []), ...(http?.cookies ?? [])];

/** The inputs that a request uses anywhere. */
export const usedBy = (http: Http) =>
  new Set([...parametersOf(http).flatMap(inputsIn), ...placeholders(`${http?.url} ${JSON.stringify(http?.body)}`)]);

/** Whether a parameter says by itself if the input is required, whatever the schema does. */
export const overrides = (http: Http, input: string) =>
  parametersOf(http).some((parameter) => parameter.required !== undefined && inputsIn(parameter).includes(input));

/** Leaves it to the schema whether an input is required. Beside a claim, `required` speaks of the claim too, and stays. */
export function withoutOverride(http: NonNullable<Http>, input: string) {
  const freed = (parameters?: Parameter[]) =>
    parameters?.map((each) =>
      inputsIn(each).includes(input) && !holdsClaim(each) ? { ...each, required: undefined } : each,
    );
  return { ...http, query: freed(http.query), headers: freed(http.headers), cookies: freed(http.cookies) };
}

/** What the schema said of an input. */
export interface Described {
  property: unknown;
  required: boolean;
}

/**
 * Has the schema follow a change of parameters: an input that is no longer used leaves it, and hands what was said of
 * it to a new one. `spare` is what an earlier change left over, as when a name is deleted before the next is typed.
 */
export function followInputs(schema: unknown, before: Http, after: Http, spare?: Described) {
  if (schema instanceof Unparsed) return { schema, spare };
  const [was, is, declared] = [usedBy(before), usedBy(after), inputsOf(schema)];
  for (const { name, required } of declared.filter(({ name }) => was.has(name) && !is.has(name))) {
    spare = { property: asObject(asObject(schema).properties)[name], required };
    schema = withoutInput(schema, name);
  }
  const name = [...is].find((name) => !was.has(name) && !declared.some((input) => input.name === name));
  if (!name || !spare) return { schema, spare };
  const named = withInput(schema, { name, type: "", description: "", required: spare.required });
  return { schema: { ...named, properties: { ...asObject(named.properties), [name]: spare.property } } };
}
