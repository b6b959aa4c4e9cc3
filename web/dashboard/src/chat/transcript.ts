import { isLast, type RunEvent } from "./events";

/** A piece of an agent's answer: its words, or the status line of one call. */
export type Part =
  { kind: "text"; id: string; text: string } | { kind: "call"; id: string; text: string; tool?: string; done: boolean };

export interface Transcript {
  parts: Part[];
  /** The line shown while the model works. */
  status?: string;
  state: "working" | "paused" | "ended";
  cancelled?: boolean;
  error?: string;
}

export const blankTranscript: Transcript = { parts: [], state: "working" };

export function withEvent(transcript: Transcript, event: RunEvent): Transcript {
  const { parts } = transcript;
  const { messageId: id = "" } = event;
  switch (event.type) {
    case "RUN_STARTED":
      return { ...transcript, state: "working" };
    case "TEXT_MESSAGE_START":
      return { ...transcript, status: undefined, parts: [...parts, { kind: "text", id, text: "" }] };
    case "TEXT_MESSAGE_CONTENT":
      return {
        ...transcript,
        parts: parts.map((part) => (part.id === id ? { ...part, text: part.text + event.delta } : part)),
      };
    case "TOOL_CALL_RESULT":
      return {
        ...transcript,
        parts: parts.map((part) => (part.id === event.toolCallId ? { ...part, done: true } : part)),
      };
    case "CUSTOM":
      return withCustom(transcript, event);
    case "RUN_FINISHED":
    case "RUN_ERROR":
      return {
        parts,
        state: isLast(event) ? "ended" : "paused",
        cancelled: event.outcome?.type === "cancelled",
        error: event.message,
      };
    default:
      return transcript;
  }
}

function withCustom(transcript: Transcript, event: RunEvent): Transcript {
  const { text = "", tool, toolCallId, messageId } = event.value as Partial<Record<string, string>>;
  const { parts } = transcript;
  if (event.name === "discard") return { ...transcript, parts: parts.filter((part) => part.id !== messageId) };
  if (event.name !== "status") return transcript;
  if (!toolCallId) return { ...transcript, status: text };
  return {
    ...transcript,
    status: undefined,
    parts: [...parts, { kind: "call", id: toolCallId, text, tool, done: false }],
  };
}
