import { api, body, hasStatus } from "../api/client";
import type { Schemas } from "../api/types";
import { parseJson } from "../lib/json";

export type RunEvent = Schemas["Event"];

type Stream = ReadableStream<Uint8Array<ArrayBuffer>> | null;

export const isLast = (event: RunEvent) =>
  event.type === "RUN_ERROR" || (event.type === "RUN_FINISHED" && event.outcome?.type !== "interrupt");

async function* read(stream: Stream): AsyncGenerator<{ id: number; event: RunEvent }> {
  const reader = stream?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      const [, id, data] = /^id: (\d+)\ndata: (.*)$/s.exec(block) ?? [];
      if (data) yield { id: Number(id), event: parseJson(data) as RunEvent };
    }
  }
}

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
      for await (const { id: position, event } of read(stream)) {
        after = position;
        ended = isLast(event);
        onEvent(event);
      }
    } catch (error) {
      if (hasStatus(error, 404)) return;
    }
    if (after === before) await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
