import * as errors from "./errors.ts";
import { camelCase, parse, stringify } from "./json.ts";
import type { Abortable } from "./types.ts";

export const longestPoll = 30_000;

const byStatus: Record<number, typeof errors.APIError> = {
  400: errors.InvalidRequestError,
  401: errors.AuthenticationError,
  403: errors.PermissionDeniedError,
  404: errors.NotFoundError,
  409: errors.ConflictError,
  413: errors.InvalidRequestError,
  422: errors.InvalidRequestError,
};

interface Problem {
  detail?: string;
  errors?: { field: string; message: string }[];
}

export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

export interface Sending extends Abortable {
  key?: string;
  /** Keep trying until this time, rather than for the usual number of retries. */
  insistUntil?: number;
}

export class Server {
  readonly #url: string;
  readonly #key: string;
  readonly #retries: number;
  readonly #fetch: typeof fetch;

  constructor(url: string, key: string, retries: number, fetcher: typeof fetch) {
    if (!/^https?:\/\//.test(url)) throw new TypeError("url, or TOOLCRIB_URL, must start with http:// or https://");
    if (!key) throw new TypeError("pass apiKey, or set TOOLCRIB_API_KEY");
    this.#url = url.replace(/\/+$/, "");
    this.#key = key;
    this.#retries = retries;
    this.#fetch = (input, init) => fetcher(input, init);
  }

  /** Sends a request once, and throws unless it succeeds. */
  async open(path: string, init: RequestInit & { headers?: Record<string, string> }): Promise<Response> {
    const headers = { Authorization: `Bearer ${this.#key}`, "Content-Type": "application/json", ...init.headers };
    const response = await this.#fetch(`${this.#url}/api/v1${path}`, { ...init, headers, redirect: "manual" }).catch(
      this.#lost,
    );
    if (response.ok) return response;
    const problem: Problem = (await response.json().catch(() => null)) ?? {};
    const { status } = response;
    const detail = problem.detail ?? `${this.#url} answered ${status}, and not as Toolcrib does`;
    if (status === 429 || status > 501) throw new errors.UnavailableError(detail);
    const fields = Object.fromEntries(problem.errors?.map(({ field, message }) => [field, message]) ?? []);
    throw new (byStatus[status] ?? errors.APIError)(detail, status, fields);
  }

  readonly #lost = (cause: unknown): never => {
    throw new errors.UnavailableError(`no answer from ${this.#url}`, { cause });
  };

  /** Every request here is safe to repeat, by its nature or by its key. */
  async post<T>(path: string, value: unknown, { key, signal, insistUntil = 0 }: Sending = {}): Promise<T> {
    const body = stringify(value);
    for (let attempt = 0; ; attempt++) {
      try {
        const silence = AbortSignal.timeout(3 * longestPoll);
        const response = await this.open(path, {
          method: "POST",
          body,
          headers: key ? { "Idempotency-Key": key } : {},
          signal: signal ? AbortSignal.any([signal, silence]) : silence,
        });
        return this.#read(await response.text().catch(this.#lost)) as T;
      } catch (error) {
        signal?.throwIfAborted();
        const patient = attempt < this.#retries || Date.now() < insistUntil;
        if (!(error instanceof errors.UnavailableError) || !patient) throw error;
        await sleep(Math.min(250 * 2 ** attempt, 2000), signal);
      }
    }
  }

  #read(text: string): unknown {
    try {
      return camelCase(parse(text || "{}"));
    } catch (cause) {
      throw new errors.ToolcribError(`${this.#url} answered, but not as Toolcrib does`, { cause });
    }
  }
}
