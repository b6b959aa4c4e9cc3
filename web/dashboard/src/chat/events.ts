import { readEvents } from "../../../shared/sse";
import { api, body, hasStatus } from "../api/client";
import type { Schemas } from "../api/types";
import { parseJson } from "../lib/json";

export type RunEvent = Schemas["Event"];

export const isLast = (event: RunEvent) =>
  event.type === "RUN_ERROR" || (event.type === "RUN_FINISHED" && event.outcome?.type !== "interrupt");

/** Passes on a run's events until it ends, picking the stream up after each pause and each lost connection. */
export async function follow(id: string, signal: AbortSignal, onEvent: (event: RunEvent) => void) {
  let after = 0;
  let ended = false;
  while (!ended && !signal.aborted) {
    const before = after;
    try {
      const stream = await body(
        api.GET("/api/v1/runs/{id}/events", { params: { path: { id }, query: { after } }, parseAs: "stream", signal }),
      );
      for await (const { id: position, data } of readEvents(stream)) {
        const event = parseJson(data) as RunEvent;
        after = Number(position);
        ended = isLast(event);
        onEvent(event);
      }
    } catch (error) {
      if (hasStatus(error, 404)) return;
    }
    if (after === before) await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
