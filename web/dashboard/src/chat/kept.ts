import { useState } from "react";
import type { Schemas, User } from "../api/types";
import { tryParseJson } from "../lib/json";

type Run = Schemas["Run"];

/** Enough to read a test chat again from the server. */
type Kept = Pick<Run, "conversation" | "conversation_id"> & { user?: User };

/** An agent's test chat, which this tab keeps for as long as the member is signed in. A tool token is never stored. */
export function useKeptChat(agent: string) {
  const key = `toolcrib.chat.${agent}`;
  const [kept, setKept] = useState(() => tryParseJson(sessionStorage.getItem(key) ?? "") as Kept | undefined);
  return {
    kept,
    keep({ conversation, conversation_id }: Run, user?: User) {
      const next = { conversation, conversation_id, user: user && { ...user, tool_token: undefined } };
      sessionStorage.setItem(key, JSON.stringify(next));
      setKept(next);
    },
    drop() {
      sessionStorage.removeItem(key);
      setKept(undefined);
    },
  };
}
