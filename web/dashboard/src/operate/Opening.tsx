import type { Schemas } from "../api/types";
import { Notice } from "../ui/states";

/** What began a turn: a user's message, or news such as an event's answer. */
export function Opening({ run }: { run: Pick<Schemas["Run"], "message" | "follow_up"> }) {
  if (!run.follow_up) return <p className="bubble">{run.message}</p>;
  return (
    <Notice>
      <p className="strong">Follow-up</p>
      {/* The first line only tells the model who is speaking. */}
      <p className="reply muted">{run.message.replace(/^\[.*\]\n/, "")}</p>
    </Notice>
  );
}
