export type ByteStream = ReadableStream<Uint8Array<ArrayBuffer>> | null;

/** Reads server-sent events as Toolcrib writes them: one line of data each. Keep-alives are passed over. */
export async function* readEvents(stream: ByteStream): AsyncGenerator<{ id?: string; data: string }> {
  const reader = stream?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const events = (unread + chunk.value).split("\n\n");
    unread = events.pop() ?? "";
    for (const lines of events.map((event) => event.split("\n"))) {
      const field = (prefix: string) => lines.find((line) => line.startsWith(prefix))?.slice(prefix.length);
      const data = field("data: ");
      if (data) yield { id: field("id: "), data };
    }
  }
}
