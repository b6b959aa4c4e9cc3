import * as errors from "./errors.js";
import { camelCase, parse, stringify } from "./json.js";
export const longestPoll = 30_000;
const byStatus = {
    400: errors.InvalidRequestError,
    401: errors.AuthenticationError,
    403: errors.PermissionDeniedError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.InvalidRequestError,
    422: errors.InvalidRequestError,
};
export function sleep(milliseconds, signal) {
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
export class Server {
    #url;
    #key;
    #retries;
    #fetch;
    constructor(url, key, retries, fetcher) {
        if (!/^https?:\/\//.test(url))
            throw new TypeError("url, or TOOLCRIB_URL, must start with http:// or https://");
        if (!key)
            throw new TypeError("pass apiKey, or set TOOLCRIB_API_KEY");
        this.#url = url.replace(/\/+$/, "");
        this.#key = key;
        this.#retries = retries;
        this.#fetch = (input, init) => fetcher(input, init);
    }
    /** Sends a request once, and throws unless it succeeds. */
    async open(path, init) {
        const headers = { Authorization: `Bearer ${this.#key}`, "Content-Type": "application/json", ...init.headers };
        const response = await this.#fetch(`${this.#url}/api/v1${path}`, { ...init, headers, redirect: "manual" }).catch(this.#lost);
        if (response.ok)
            return response;
        const problem = (await response.json().catch(() => null)) ?? {};
        const { status } = response;
        const detail = problem.detail ?? `${this.#url} answered ${status}, and not as Toolcrib does`;
        if (status === 429 || status > 501)
            throw new errors.UnavailableError(detail);
        const fields = Object.fromEntries(problem.errors?.map(({ field, message }) => [field, message]) ?? []);
        throw new (byStatus[status] ?? errors.APIError)(detail, status, fields);
    }
    #lost = (cause) => {
        throw new errors.UnavailableError(`no answer from ${this.#url}`, { cause });
    };
    /** Every request here is safe to repeat, by its nature or by its key. */
    async post(path, value, { key, signal, insistUntil = 0 } = {}) {
        const body = stringify(value);
        for (let attempt = 0;; attempt++) {
            try {
                const silence = AbortSignal.timeout(3 * longestPoll);
                const response = await this.open(path, {
                    method: "POST",
                    body,
                    headers: key ? { "Idempotency-Key": key } : {},
                    signal: signal ? AbortSignal.any([signal, silence]) : silence,
                });
                return this.#read(await response.text().catch(this.#lost));
            }
            catch (error) {
                signal?.throwIfAborted();
                const patient = attempt < this.#retries || Date.now() < insistUntil;
                if (!(error instanceof errors.UnavailableError) || !patient)
                    throw error;
                await sleep(Math.min(250 * 2 ** attempt, 2000), signal);
            }
        }
    }
    #read(text) {
        try {
            return camelCase(parse(text || "{}"));
        }
        catch (cause) {
            throw new errors.ToolcribError(`${this.#url} answered, but not as Toolcrib does`, { cause });
        }
    }
}
