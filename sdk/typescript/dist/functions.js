import { ConflictError, InvalidRequestError } from "./errors.js";
import { parse, stringify } from "./json.js";
const answerFor = 60_000;
/** Throw this in a function that has changed nothing. The model gets the message. */
export class Declined extends Error {
}
function schemaOf(name, { input, inputSchema }) {
    if (inputSchema || !input)
        return inputSchema ?? { type: "object" };
    const { jsonSchema } = input["~standard"];
    if (!jsonSchema)
        throw new TypeError(`${name}: its schema library gives no JSON Schema, so pass inputSchema too`);
    const { $schema: _, ...schema } = jsonSchema.input({ target: "draft-2020-12" });
    return schema;
}
/** The functions of one worker. Give them to a session, to `serve`, or to both. */
export class Functions {
    worker;
    #tools = new Map();
    #declared = new WeakSet();
    constructor(worker) {
        this.worker = worker;
    }
    tool(name, definition) {
        if (this.#tools.has(name))
            throw new TypeError(`the worker ${this.worker} already has a function named ${name}`);
        this.#tools.set(name, { ...definition, inputSchema: schemaOf(name, definition) });
        this.#declared = new WeakSet();
        return this;
    }
    get names() {
        return [...this.#tools.keys()];
    }
    /** @internal */
    get path() {
        return `/workers/${encodeURIComponent(this.worker)}`;
    }
    /** @internal */
    async declare(server, sending) {
        if (this.#declared.has(server))
            return;
        const functions = [...this.#tools].map(([name, { description, inputSchema, destructive }]) => ({
            name,
            description,
            input_schema: inputSchema,
            destructive,
        }));
        const { created, changed } = await server.post(`${this.path}/functions`, { functions }, sending);
        this.#declared.add(server);
        if (created.length)
            console.warn(`toolcrib: new tools, which no agent has yet: ${created.join(", ")}`);
        if (changed.length)
            console.warn(`toolcrib: withheld until a builder accepts their change: ${changed.join(", ")}`);
    }
    /** @internal Runs a job, and posts what came of it. */
    async answer(server, job) {
        const post = (answer) => server.post(`${this.path}/calls/${encodeURIComponent(job.id)}/result`, { claim: job.claim, ...answer }, { insistUntil: Date.now() + answerFor });
        await post(await this.#run(job))
            .catch((error) => {
            if (!(error instanceof InvalidRequestError))
                throw error;
            return post({ error: `it ran, but its result was refused: ${error.message}` });
        })
            .catch((error) => {
            if (!(error instanceof ConflictError))
                throw error;
            console.warn(`toolcrib: the answer to ${job.id} came too late, or had already arrived`);
        });
    }
    async #run(job) {
        try {
            const definition = this.#tools.get(job.tool);
            if (!definition)
                throw new Declined("this process does not have the function");
            const input = (await definition.input?.["~standard"].validate(job.arguments)) ?? { value: job.arguments };
            if (input.issues)
                throw new Declined(input.issues.map(describe).join("; "));
            const result = await definition.run(input.value, {
                callId: job.id,
                user: job.user,
                conversation: job.conversation,
            });
            return { result: parse(stringify(result)) };
        }
        catch (error) {
            if (error instanceof Declined)
                return { error: error.message.slice(0, 4000) || "no reason was given", declined: true };
            // An error's text may hold a query or a password, so it stays here.
            console.error(`toolcrib: ${job.tool} failed in ${job.id}:`, error);
            return { error: `${error instanceof Error ? error.name : "Error"}; the cause is in the worker's log` };
        }
    }
}
function describe({ path = [], message }) {
    return `${path.map((step) => String(typeof step === "object" ? step.key : step)).join(".")}: ${message}`;
}
