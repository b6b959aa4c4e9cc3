import type { Abortable } from "./types.ts";
export declare const longestPoll = 30000;
export declare function sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
export interface Sending extends Abortable {
    key?: string;
    /** Keep trying until this time, rather than for the usual number of retries. */
    insistUntil?: number;
}
export declare class Server {
    #private;
    constructor(url: string, key: string, retries: number, fetcher: typeof fetch);
    /** Sends a request once, and throws unless it succeeds. */
    open(path: string, init: RequestInit & {
        headers?: Record<string, string>;
    }): Promise<Response>;
    /** Every request here is safe to repeat, by its nature or by its key. */
    post<T>(path: string, value: unknown, { key, signal, insistUntil }?: Sending): Promise<T>;
}
