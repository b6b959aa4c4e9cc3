import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { ConflictError, InvalidRequestError } from "./errors.ts";
import { parse, stringify } from "./json.ts";
import type { Sending, Server } from "./server.ts";
import type { User } from "./types.ts";

const answerFor = 60_000;

/** Throw this in a function that has changed nothing. The model gets the message. */
export class Declined extends Error {}

/** What Toolcrib, and never the model, tells a function. */
export interface Context {
  /** Suits as an idempotency key. */
  callId: string;
  user?: Omit<User, "toolToken"> | undefined;
  conversation?: string | undefined;
}

export interface ToolDefinition<Input> {
  description: string;
  /** Any Standard Schema, such as Zod's. */
  input?: StandardSchemaV1<unknown, Input>;
  /** The JSON Schema, for a library that cannot give its own. */
  inputSchema?: Record<string, unknown>;
  /** Has every call approved, unless a builder has set the tool's safety. */
  destructive?: boolean;
  run(input: Input, context: Context): unknown;
}

/** @internal */
export interface Job extends Omit<Context, "callId"> {
  id: string;
  tool: string;
  arguments: unknown;
  claim: string;
}

type Answer = { result: unknown } | { error: string; declined?: boolean };

function schemaOf(name: string, { input, inputSchema }: ToolDefinition<unknown>): Record<string, unknown> {
  if (inputSchema || !input) return inputSchema ?? { type: "object" };
  const { jsonSchema } = input["~standard"] as Partial<StandardJSONSchemaV1.Props>;
  if (!jsonSchema) throw new TypeError(`${name}: its schema library gives no JSON Schema, so pass inputSchema too`);
  const { $schema: _, ...schema } = jsonSchema.input({ target: "draft-2020-12" });
  return schema;
}

/** The functions of one worker. Give them to a session, to `serve`, or to both. */
export class Functions {
  readonly worker: string;
  readonly #tools = new Map<string, ToolDefinition<unknown>>();
  #declared = new WeakSet<Server>();

  constructor(worker: string) {
    this.worker = worker;
  }

  tool<Input = Record<string, unknown>>(name: string, definition: ToolDefinition<Input>): this {
    if (this.#tools.has(name)) throw new TypeError(`the worker ${this.worker} already has a function named ${name}`);
    this.#tools.set(name, { ...definition, inputSchema: schemaOf(name, definition) });
    this.#declared = new WeakSet();
    return this;
  }

  get names(): string[] {
    return [...this.#tools.keys()];
  }

  /** @internal */
  get path(): string {
    return `/workers/${encodeURIComponent(this.worker)}`;
  }

  /** @internal */
  async declare(server: Server, sending?: Sending): Promise<void> {
    if (this.#declared.has(server)) return;
    const functions = [...this.#tools].map(([name, { description, inputSchema, destructive }]) => ({
      name,
      description,
      input_schema: inputSchema,
      destructive,
    }));
    type Declared = { created: string[]; changed: string[] };
    const { created, changed } = await server.post<Declared>(`${this.path}/functions`, { functions }, sending);
    this.#declared.add(server);
    if (created.length) console.warn(`toolcrib: new tools, which no agent has yet: ${created.join(", ")}`);
    if (changed.length) console.warn(`toolcrib: withheld until a builder accepts their change: ${changed.join(", ")}`);
  }

  /** @internal Runs a job, and posts what came of it. */
  async answer(server: Server, job: Job): Promise<void> {
    const post = (answer: Answer) =>
      server.post(
        `${this.path}/calls/${encodeURIComponent(job.id)}/result`,
        { claim: job.claim, ...answer },
        { insistUntil: Date.now() + answerFor },
      );
    await post(await this.#run(job))
      .catch((error: unknown) => {
        if (!(error instanceof InvalidRequestError)) throw error;
        return post({ error: `it ran, but its result was refused: ${error.message}` });
      })
      .catch((error: unknown) => {
        if (!(error instanceof ConflictError)) throw error;
        console.warn(`toolcrib: the answer to ${job.id} came too late, or had already arrived`);
      });
  }

  async #run(job: Job): Promise<Answer> {
    try {
      const definition = this.#tools.get(job.tool);
      if (!definition) throw new Declined("this process does not have the function");
      const input = (await definition.input?.["~standard"].validate(job.arguments)) ?? { value: job.arguments };
      if (input.issues) throw new Declined(input.issues.map(describe).join("; "));
      const result = await definition.run(input.value, {
        callId: job.id,
        user: job.user,
        conversation: job.conversation,
      });
      return { result: parse(stringify(result)) };
    } catch (error) {
      if (error instanceof Declined)
        return { error: error.message.slice(0, 4000) || "no reason was given", declined: true };
      // An error's text may hold a query or a password, so it stays here.
      console.error(`toolcrib: ${job.tool} failed in ${job.id}:`, error);
      return { error: `${error instanceof Error ? error.name : "Error"}; the cause is in the worker's log` };
    }
  }
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  return `${path.map((step) => String(typeof step === "object" ? step.key : step)).join(".")}: ${message}`;
}
