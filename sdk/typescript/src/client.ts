import { APIError } from "./errors.ts";
import type { Functions, Job } from "./functions.ts";
import { follow } from "./runs.ts";
import { Server } from "./server.ts";
import { decide, Session, type SessionOptions } from "./session.ts";
import type { Abortable, CallRecord, RunEvent } from "./types.ts";

const heartbeatEvery = 3000;
const maxClaims = 100;

export interface ToolcribOptions {
  /** TOOLCRIB_URL unless set. */
  url?: string | undefined;
  /** TOOLCRIB_API_KEY unless set. */
  apiKey?: string | undefined;
  retries?: number;
  fetch?: typeof fetch;
}

/** A client of one server. */
export class Toolcrib {
  readonly #server: Server;

  constructor(options: ToolcribOptions = {}) {
    const env = globalThis.process?.env ?? {};
    const url = options.url || env.TOOLCRIB_URL || "http://127.0.0.1:8080";
    const key = (options.apiKey ?? env.TOOLCRIB_API_KEY ?? "").trim();
    this.#server = new Server(url, key, options.retries ?? 4, options.fetch ?? fetch);
  }

  /** One user's conversation with an agent. */
  session(agent: string, options: SessionOptions = {}): Session {
    return new Session(this.#server, agent, options);
  }

  /** Answers an approval as staff, which needs the approve scope. */
  decide(approvalId: string, approve: boolean, { reason }: { reason?: string } = {}): Promise<CallRecord> {
    return decide(this.#server, approvalId, approve, { reason }, "30s");
  }

  /** A run's events from its first to its last, through approvals and broken connections. */
  follow(runId: string, { signal }: Abortable = {}): AsyncGenerator<RunEvent> {
    return follow(this.#server, runId, signal);
  }

  /** Is a worker until the signal, and then finishes the calls under way. It outlasts restarts of the server. */
  async serve(
    functions: Functions,
    { concurrency = 8, signal }: Abortable & { concurrency?: number } = {},
  ): Promise<void> {
    if (!(concurrency >= 1) || !functions.names.length) {
      throw new TypeError("a worker needs at least one function, and a concurrency of at least 1");
    }
    const host = globalThis.process?.getBuiltinModule?.("node:os").hostname() ?? "worker";
    const instance = `${host}:${globalThis.process?.pid ?? crypto.randomUUID()}`;
    const running = new Set<Promise<unknown>>();
    const sending = { signal, insistUntil: Infinity };
    try {
      while (!signal?.aborted) {
        while (running.size >= concurrency) await Promise.race(running);
        await functions.declare(this.#server, sending);
        const wanted = { max: Math.min(concurrency - running.size, maxClaims), functions: functions.names, instance };
        for (const job of (await this.#server.post<{ calls: Job[] }>(`${functions.path}/claim`, wanted, sending))
          .calls) {
          const task: Promise<unknown> = this.#work(functions, job, instance).finally(() => running.delete(task));
          running.add(task);
        }
      }
    } catch (error) {
      if (!signal?.aborted || error instanceof APIError) throw error;
    } finally {
      await Promise.all(running);
    }
  }

  async #work(functions: Functions, job: Job, instance: string): Promise<void> {
    const path = `${functions.path}/calls/${encodeURIComponent(job.id)}/heartbeat`;
    const beat = () => this.#server.post(path, { claim: job.claim, instance }).catch(() => {});
    const heartbeats = setInterval(beat, heartbeatEvery);
    try {
      await functions.answer(this.#server, job);
    } catch (error) {
      console.error(`toolcrib: the answer to ${job.id} could not be delivered:`, error);
    } finally {
      clearInterval(heartbeats);
    }
  }
}
