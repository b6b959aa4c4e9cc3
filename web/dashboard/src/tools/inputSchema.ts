import { asObject, type JsonObject } from "../lib/json";

/** One property of an input schema. */
export interface Input {
  name: string;
  /** Empty unless the schema names exactly one type. */
  type: string;
  description: string;
  required: boolean;
  options?: string[];
}

const text = (value: unknown) => (typeof value === "string" ? value : "");

const requiredOf = (schema: JsonObject): unknown[] => (Array.isArray(schema.required) ? schema.required : []);

/** A schema's inputs. One that it lacks and that has a value in `given` is still sent, so it is listed too. */
export function inputsOf(schema: unknown, given?: unknown): Input[] {
  const required = requiredOf(asObject(schema));
  const properties = asObject(asObject(schema).properties);
  const others = Object.keys(asObject(given)).filter((name) => !Object.hasOwn(properties, name));
  return [...Object.entries(properties), ...others.map((name) => [name, {}] as const)].map(([name, property]) => {
    const { type, description, enum: options } = asObject(property);
    const allText = Array.isArray(options) && options.every(text);
    return {
      name,
      type: text(type),
      description: text(description),
      required: required.includes(name),
      options: allText ? options : undefined,
    };
  });
}

/** Declares an input in a schema, keeping whatever else the schema says of it. */
export function withInput(declared: unknown, { name, type, description, required }: Input): JsonObject {
  const schema = asObject(declared);
  const properties = asObject(schema.properties);
  const property = { ...asObject(properties[name]), ...(type && { type }), description: description || undefined };
  return assemble(schema, { ...properties, [name]: property }, name, required);
}

export function withoutInput(declared: unknown, name: string): JsonObject {
  const schema = asObject(declared);
  const { [name]: _, ...others } = asObject(schema.properties);
  return assemble(schema, others, name, false);
}

function assemble(schema: JsonObject, properties: JsonObject, name: string, isRequired: boolean): JsonObject {
  const before = requiredOf(schema);
  const required = isRequired ? [...new Set([...before, name])] : before.filter((other) => other !== name);
  return { type: "object", ...schema, properties, required: required.length > 0 ? required : undefined };
}

/** The schema that the model sees, once some inputs are bound. */
export const withoutInputs = (schema: unknown, bound: unknown) =>
  Object.keys(asObject(bound)).reduce(withoutInput, asObject(schema));
