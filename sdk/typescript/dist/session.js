import { ToolcribError } from "./errors.js";
import { canonical, stringify } from "./json.js";
import { follow, reconnectFor } from "./runs.js";
import { longestPoll } from "./server.js";
const isFinished = ({ status }) => status === "succeeded" || status === "failed";
/** @internal */
export async function decide(server, approvalId, approve, more, wait) {
    if (typeof approve !== "boolean")
        throw new TypeError("approve must be true or false");
    const path = `/approvals/${encodeURIComponent(approvalId)}/decision?wait=${wait}`;
    return server.post(path, { decision: approve ? "approve" : "deny", ...more });
}
/** One user's conversation with an agent. It holds no state, so any process can make it again. */
export class Session {
    conversation;
    #server;
    #path;
    #user;
    #functions;
    /** @internal */
    constructor(server, agent, { user, conversation, functions }) {
        this.conversation = conversation;
        this.#server = server;
        this.#path = `/agents/${encodeURIComponent(agent)}`;
        this.#user = { id: user?.id, claims: user?.claims, user_pool: user?.userPool, tool_token: user?.toolToken };
        this.#functions = functions;
    }
    /** Selects the tools for a user's message. Without one, it keeps what is bound and what search_tools has added. */
    bind(message, { includeUnbound } = {}) {
        return this.#post("/bind", { message, current: !message, include_unbound: includeUnbound });
    }
    async tools(message) {
        return (await this.bind(message)).tools;
    }
    /** Says what would be decided of a call. Its facts are read, and nothing else is sent. */
    check(tool, args = {}) {
        return this.#post("/calls/check", this.#callBody(tool, args));
    }
    /**
     * Returns when the call has ended or waits for an approval. Pass the model's `callId`, and a repeat is safe.
     * With `hold`, a call that needs no approval is not sent until it is waited for or made again.
     */
    async call(tool, args = {}, { callId, hold, signal } = {}) {
        const body = { ...this.#callBody(tool, args), hold };
        const key = await this.#key(callId, tool, body.arguments);
        return this.#settle(await this.#post("/calls", body, key, signal), { hold, signal });
    }
    /** Returns a call when it has ended, through approvals and restarts of the server. The id is Toolcrib's. */
    async wait(callId, { timeout = Infinity, signal } = {}) {
        const settling = { deadline: Date.now() + timeout, signal, past: true };
        return this.#settle(await this.#resume(callId, undefined, 0, settling), settling);
    }
    /** @internal Returns when the call has ended, or waits for another approval than this. */
    async waitPast(callId, approvalId, signal) {
        const settling = { deadline: Infinity, signal, past: approvalId };
        return this.#settle(await this.#resume(callId, undefined, 0, settling), settling);
    }
    /** Passes on the user's answer, and returns when the call has ended or waits for another approval. */
    async decide(approvalId, approve, { remember } = {}) {
        const call = await decide(this.#server, approvalId, approve, { remember }, "0s");
        return isFinished(call) ? this.#attach(call) : this.waitPast(call.id, approvalId);
    }
    /** Passes on the user's answer to the call's question. `"decline"` says no, and `"cancel"` says nothing. */
    async answer({ id, question }, content) {
        if (question?.status !== "open")
            throw new ToolcribError(`${id} has no open question`);
        const body = typeof content === "string" ? { action: content } : { action: "accept", content };
        await this.#server.post(`/questions/${encodeURIComponent(question.id)}/answer?wait=0s`, body);
        return this.waitPast(id, question.id);
    }
    async cancel(callId) {
        return this.#attach(await this.#server.post(`/calls/${encodeURIComponent(callId)}/cancel`, {}));
    }
    /** Takes the code that the user's connecting ended with, and returns the connection's name. */
    async confirmConnection(code) {
        const body = { code, user: this.#user };
        return (await this.#server.post("/connections/confirm", body)).connection;
    }
    /** Sends a message to an agent that has a model, and follows its run. */
    async *stream(message, { signal } = {}) {
        const { id } = await this.#post("/runs?wait=0s", { message }, crypto.randomUUID(), signal);
        yield* follow(this.#server, id, signal);
    }
    async #post(route, body, key, signal) {
        await this.#functions?.declare(this.#server, { signal });
        const acting = { user: this.#user, conversation: this.conversation };
        return this.#server.post(this.#path + route, { ...acting, ...body }, { key, signal });
    }
    #callBody(tool, args) {
        const local = this.#functions && { worker: this.#functions.worker, functions: this.#functions.names };
        return { tool, arguments: typeof args === "string" ? args : stringify(args), local };
    }
    /** Has the arguments in it too, as some models number their calls from the start in every turn. */
    async #key(callId, tool, args) {
        if (!callId)
            return crypto.randomUUID();
        if (!this.conversation)
            throw new TypeError("a callId is unique only within a conversation, so give the session one");
        const text = JSON.stringify([this.conversation, callId, tool, canonical(args)]);
        const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
        return btoa(String.fromCharCode(...digest));
    }
    #resume(callId, waitingFor, wait, settling) {
        return this.#server.post(`/calls/${encodeURIComponent(callId)}/resume?wait=${Math.ceil(wait)}ms`, { waiting_for: waitingFor, hold: settling.hold, work: this.#functions !== undefined }, { signal: settling.signal, insistUntil: settling.deadline ?? Date.now() + reconnectFor });
    }
    async #settle(first, settling) {
        const { hold, past, deadline = Infinity } = settling;
        for (let call = first;;) {
            await Promise.all(call.work?.map((job) => this.#functions?.answer(this.#server, job)) ?? []);
            const latest = call.question?.status === "open" ? call.question.id : call.approval?.id;
            const paused = call.held ? hold : call.status === "pending" && past !== true && latest !== past;
            // Nobody else will run a function of this session's, so that is seen through whatever the time.
            const left = call.local && call.status === "running" ? Infinity : deadline - Date.now();
            if (call.held && call.local && !hold && !this.#functions) {
                throw new ToolcribError(`${call.id} needs the functions that it was made with; give them to the session`);
            }
            if (isFinished(call) || paused || left <= 0)
                return this.#attach(call);
            call = await this.#resume(call.id, latest, Math.min(left, longestPoll), settling);
        }
    }
    #attach(record) {
        const call = {
            ...record,
            waitingFor: record.approval?.status === "pending" ? record.approval : null,
            wait: async (options) => (isFinished(record) ? call : this.wait(record.id, options)),
        };
        return call;
    }
}
