import { APIError } from "./errors.js";
import { parse } from "./json.js";
import { sleep } from "./server.js";
export const reconnectFor = 120_000;
export async function* follow(server, runId, signal) {
    for (let after = "0", heard = Date.now();; await sleep(500, signal)) {
        try {
            const { body } = await server.open(`/runs/${encodeURIComponent(runId)}/events?after=${after}`, { signal });
            let rest = "";
            for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
                heard = Date.now();
                const messages = (rest + text).split("\n\n");
                rest = messages.pop() ?? "";
                for (const message of messages) {
                    const [, id, data] = /^id: (\d+)\ndata: (.*)$/s.exec(message) ?? [];
                    if (!id || !data)
                        continue;
                    const event = parse(data);
                    after = id;
                    yield event;
                    if (event.type === "RUN_ERROR" || (event.type === "RUN_FINISHED" && event.outcome?.type !== "interrupt"))
                        return;
                }
            }
        }
        catch (error) {
            if (error instanceof APIError || Date.now() - heard > reconnectFor)
                throw error;
        }
    }
}
