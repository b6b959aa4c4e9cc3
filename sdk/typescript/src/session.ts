import { ToolcribError } from "./errors.ts";
import type { Functions, Job } from "./functions.ts";
import { canonical, stringify } from "./json.ts";
import { follow, reconnectFor } from "./runs.ts";
import { longestPoll, type Server } from "./server.ts";
import type { Abortable, Approval, Arguments, Binding, CallRecord, Check, RunEvent, Tool, User } from "./types.ts";

export interface SessionOptions {
  user?: User;
  conversation?: string;
  /** These run in this process, which needs the work scope. */
  functions?: Functions;
}

export interface Waiting extends Abortable {
  /** In milliseconds. When it is over, the call is returned as it stands. */
  timeout?: number;
}

export interface Call extends CallRecord {
  /** The approval that is open, if one is. */
  waitingFor: Approval | null;
  /** Returns the call when it has ended. */
  wait(options?: Waiting): Promise<Call>;
}

type Attended = CallRecord & { work?: Job[] };

interface Settling extends Abortable {
  hold?: boolean | undefined;
  deadline?: number;
  /** The approval to wait through, or all of them. */
  past?: string | true;
}

const isFinished = ({ status }: CallRecord) => status === "succeeded" || status === "failed";

/** @internal */
export async function decide(
  server: Server,
  approvalId: string,
  approve: boolean,
  more: object,
  wait: string,
): Promise<CallRecord> {
  if (typeof approve !== "boolean") throw new TypeError("approve must be true or false");
  const path = `/approvals/${encodeURIComponent(approvalId)}/decision?wait=${wait}`;
  return server.post(path, { decision: approve ? "approve" : "deny", ...more });
}

/** One user's conversation with an agent. It holds no state, so any process can make it again. */
export class Session {
  readonly conversation: string | undefined;
  readonly #server: Server;
  readonly #path: string;
  readonly #user: object;
  readonly #functions: Functions | undefined;

  /** @internal */
  constructor(server: Server, agent: string, { user, conversation, functions }: SessionOptions) {
    this.conversation = conversation;
    this.#server = server;
    this.#path = `/agents/${encodeURIComponent(agent)}`;
    this.#user = { id: user?.id, claims: user?.claims, user_pool: user?.userPool, tool_token: user?.toolToken };
    this.#functions = functions;
  }

  /** Selects the tools for a user's message. Without one, it keeps what is bound and what search_tools has added. */
  bind(message?: string, { includeUnbound }: { includeUnbound?: boolean } = {}): Promise<Binding> {
    return this.#post("/bind", { message, current: !message, include_unbound: includeUnbound });
  }

  async tools(message?: string): Promise<Tool[]> {
    return (await this.bind(message)).tools;
  }

  /** Says what would be decided of a call. Its facts are read, and nothing else is sent. */
  check(tool: string, args: Arguments = {}): Promise<Check> {
    return this.#post("/calls/check", this.#callBody(tool, args));
  }

  /**
   * Returns when the call has ended or waits for an approval. Pass the model's `callId`, and a repeat is safe.
   * With `hold`, a call that needs no approval is not sent until it is waited for or made again.
   */
  async call(
    tool: string,
    args: Arguments = {},
    { callId, hold, signal }: Abortable & { callId?: string | undefined; hold?: boolean } = {},
  ): Promise<Call> {
    const body = { ...this.#callBody(tool, args), hold };
    const key = await this.#key(callId, tool, body.arguments);
    return this.#settle(await this.#post("/calls", body, key, signal), { hold, signal });
  }

  /** Returns a call when it has ended, through approvals and restarts of the server. The id is Toolcrib's. */
  async wait(callId: string, { timeout = Infinity, signal }: Waiting = {}): Promise<Call> {
    const settling: Settling = { deadline: Date.now() + timeout, signal, past: true };
    return this.#settle(await this.#resume(callId, undefined, 0, settling), settling);
  }

  /** @internal Returns when the call has ended, or waits for another approval than this. */
  async waitPast(callId: string, approvalId: string, signal?: AbortSignal): Promise<Call> {
    const settling = { deadline: Infinity, signal, past: approvalId };
    return this.#settle(await this.#resume(callId, undefined, 0, settling), settling);
  }

  /** Passes on the user's answer, and returns when the call has ended or waits for another approval. */
  async decide(approvalId: string, approve: boolean, { remember }: { remember?: boolean } = {}): Promise<Call> {
    const call = await decide(this.#server, approvalId, approve, { remember }, "0s");
    return isFinished(call) ? this.#attach(call) : this.waitPast(call.id, approvalId);
  }

  /** Passes on the user's answer to the call's question. `"decline"` says no, and `"cancel"` says nothing. */
  async answer({ id, question }: CallRecord, content: object | "decline" | "cancel"): Promise<Call> {
    if (question?.status !== "open") throw new ToolcribError(`${id} has no open question`);
    const body = typeof content === "string" ? { action: content } : { action: "accept", content };
    await this.#server.post(`/questions/${encodeURIComponent(question.id)}/answer?wait=0s`, body);
    return this.waitPast(id, question.id);
  }

  async cancel(callId: string): Promise<Call> {
    return this.#attach(await this.#server.post(`/calls/${encodeURIComponent(callId)}/cancel`, {}));
  }

  /** Takes the code that the user's connecting ended with, and returns the connection's name. */
  async confirmConnection(code: string): Promise<string> {
    const body = { code, user: this.#user };
    return (await this.#server.post<{ connection: string }>("/connections/confirm", body)).connection;
  }

  /** Sends a message to an agent that has a model, and follows its run. */
  async *stream(message: string, { signal }: Abortable = {}): AsyncGenerator<RunEvent> {
    const { id } = await this.#post<{ id: string }>("/runs?wait=0s", { message }, crypto.randomUUID(), signal);
    yield* follow(this.#server, id, signal);
  }

  async #post<T>(route: string, body: object, key?: string, signal?: AbortSignal): Promise<T> {
    await this.#functions?.declare(this.#server, { signal });
    const acting = { user: this.#user, conversation: this.conversation };
    return this.#server.post(this.#path + route, { ...acting, ...body }, { key, signal });
  }

  #callBody(tool: string, args: Arguments) {
    const local = this.#functions && { worker: this.#functions.worker, functions: this.#functions.names };
    return { tool, arguments: typeof args === "string" ? args : stringify(args), local };
  }

  /** Has the arguments in it too, as some models number their calls from the start in every turn. */
  async #key(callId: string | undefined, tool: string, args: string): Promise<string> {
    if (!callId) return crypto.randomUUID();
    if (!this.conversation)
      throw new TypeError("a callId is unique only within a conversation, so give the session one");
    const text = JSON.stringify([this.conversation, callId, tool, canonical(args)]);
    const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
    return btoa(String.fromCharCode(...digest));
  }

  #resume(callId: string, waitingFor: string | undefined, wait: number, settling: Settling): Promise<Attended> {
    return this.#server.post(
      `/calls/${encodeURIComponent(callId)}/resume?wait=${Math.ceil(wait)}ms`,
      { waiting_for: waitingFor, hold: settling.hold, work: this.#functions !== undefined },
      { signal: settling.signal, insistUntil: settling.deadline ?? Date.now() + reconnectFor },
    );
  }

  async #settle(first: Attended, settling: Settling): Promise<Call> {
    const { hold, past, deadline = Infinity } = settling;
    for (let call = first; ; ) {
      await Promise.all(call.work?.map((job) => this.#functions?.answer(this.#server, job)) ?? []);
      const latest = call.question?.status === "open" ? call.question.id : call.approval?.id;
      const paused = call.held ? hold : call.status === "pending" && past !== true && latest !== past;
      // Nobody else will run a function of this session's, so that is seen through whatever the time.
      const left = call.local && call.status === "running" ? Infinity : deadline - Date.now();
      if (call.held && call.local && !hold && !this.#functions) {
        throw new ToolcribError(`${call.id} needs the functions that it was made with; give them to the session`);
      }
      if (isFinished(call) || paused || left <= 0) return this.#attach(call);
      call = await this.#resume(call.id, latest, Math.min(left, longestPoll), settling);
    }
  }

  #attach(record: CallRecord): Call {
    const call: Call = {
      ...record,
      waitingFor: record.approval?.status === "pending" ? record.approval : null,
      wait: async (options) => (isFinished(record) ? call : this.wait(record.id, options)),
    };
    return call;
  }
}
