import { type ByteStream, readEvents } from "../../../shared/sse";
import { parseJson } from "../lib/json";
import { ApiError, body, errorOf } from "./client";
import type { Schemas } from "./types";

export type Progress = Schemas["Progress"];

/** Has a route answer with a stream. */
export const streamed = { headers: { Accept: "text/event-stream" }, parseAs: "stream" } as const;

/** Follows long work to its result. */
export async function resultOf<T>(reply: Promise<{ data?: ByteStream }>, onProgress: (now: Progress) => void) {
  const cutShort = new ApiError(0, "The connection was lost before the server had finished.");
  const stream = await body(reply);
  try {
    for await (const { data } of readEvents(stream)) {
      const { progress, result, problem } = parseJson(data) as Omit<Schemas["ImportEvent"], "result"> & { result?: T };
      if (problem) throw errorOf(problem.status, problem);
      if (result) return result;
      if (progress) onProgress(progress);
    }
  } catch (error) {
    throw error instanceof TypeError ? cutShort : error;
  }
  throw cutShort;
}
