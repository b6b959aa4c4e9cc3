import { APIError } from "./errors.js";
import { follow } from "./runs.js";
import { Server } from "./server.js";
import { decide, Session } from "./session.js";
const heartbeatEvery = 3000;
const maxClaims = 100;
/** A client of one server. */
export class Toolcrib {
    #server;
    constructor(options = {}) {
        const env = globalThis.process?.env ?? {};
        const url = options.url || env.TOOLCRIB_URL || "http://127.0.0.1:8080";
        const key = (options.apiKey ?? env.TOOLCRIB_API_KEY ?? "").trim();
        this.#server = new Server(url, key, options.retries ?? 4, options.fetch ?? fetch);
    }
    /** One user's conversation with an agent. */
    session(agent, options = {}) {
        return new Session(this.#server, agent, options);
    }
    /** Answers an approval as staff, which needs the approve scope. */
    decide(approvalId, approve, { reason } = {}) {
        return decide(this.#server, approvalId, approve, { reason }, "30s");
    }
    /** A run's events from its first to its last, through approvals and broken connections. */
    follow(runId, { signal } = {}) {
        return follow(this.#server, runId, signal);
    }
    /** Is a worker until the signal, and then finishes the calls under way. It outlasts restarts of the server. */
    async serve(functions, { concurrency = 8, signal } = {}) {
        if (!(concurrency >= 1) || !functions.names.length) {
            throw new TypeError("a worker needs at least one function, and a concurrency of at least 1");
        }
        const host = globalThis.process?.getBuiltinModule?.("node:os").hostname() ?? "worker";
        const instance = `${host}:${globalThis.process?.pid ?? crypto.randomUUID()}`;
        const running = new Set();
        const sending = { signal, insistUntil: Infinity };
        try {
            while (!signal?.aborted) {
                while (running.size >= concurrency)
                    await Promise.race(running);
                await functions.declare(this.#server, sending);
                const wanted = { max: Math.min(concurrency - running.size, maxClaims), functions: functions.names, instance };
                for (const job of (await this.#server.post(`${functions.path}/claim`, wanted, sending))
                    .calls) {
                    const task = this.#work(functions, job, instance).finally(() => running.delete(task));
                    running.add(task);
                }
            }
        }
        catch (error) {
            if (!signal?.aborted || error instanceof APIError)
                throw error;
        }
        finally {
            await Promise.all(running);
        }
    }
    async #work(functions, job, instance) {
        const path = `${functions.path}/calls/${encodeURIComponent(job.id)}/heartbeat`;
        const beat = () => this.#server.post(path, { claim: job.claim, instance }).catch(() => { });
        const heartbeats = setInterval(beat, heartbeatEvery);
        try {
            await functions.answer(this.#server, job);
        }
        catch (error) {
            console.error(`toolcrib: the answer to ${job.id} could not be delivered:`, error);
        }
        finally {
            clearInterval(heartbeats);
        }
    }
}
