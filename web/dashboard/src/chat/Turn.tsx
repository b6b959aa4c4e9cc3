import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleStop, Hourglass, ListTree, LoaderCircle, Wrench } from "lucide-react";
import { useEffect, useReducer } from "react";
import { cache } from "../api/cache";
import { api, identified } from "../api/client";
import { runQuery } from "../api/queries";
import type { Schemas } from "../api/types";
import { ConnectCard } from "../connections/connecting";
import { capitalise } from "../lib/format";
import { QuestionCard } from "../mcp/QuestionCard";
import { ApprovalCards } from "../operate/ApprovalCard";
import { CallStatus } from "../operate/CallParts";
import { EventCard } from "../operate/events";
import { Opening } from "../operate/Opening";
import { Button } from "../ui/Button";
import { Markdown } from "../ui/Markdown";
import { ErrorNotice, Notice } from "../ui/states";
import { DocumentButton, madeDocument } from "./DocumentButton";
import { follow } from "./events";
import { blankTranscript, type Part, withEvent } from "./transcript";

/** One message and the agent's answer as it streams in. */
export function Turn({
  opening,
  onTrace,
}: {
  opening: Schemas["Run"];
  /** Unset while its trace is the one shown. */
  onTrace?(): void;
}) {
  const { id } = opening;
  const [{ parts, status, state, cancelled, error }, hear] = useReducer(withEvent, blankTranscript);
  const run = useQuery(runQuery(id)).data;
  const cancel = useMutation({ mutationFn: () => api.POST("/api/v1/runs/{id}/cancel", identified(id)) });

  // A browser has few connections to one host, so a turn takes none while it waits behind another.
  const started = run !== undefined && !run.queued;
  useEffect(() => {
    if (!started) return;
    const leaving = new AbortController();
    void follow(id, leaving.signal, (event) => {
      hear(event);
      if (/^(RUN|STEP)_|_RESULT$/.test(event.type)) void cache.invalidateQueries(runQuery(id));
    });
    return () => leaving.abort();
  }, [id, started]);

  const calls = run?.calls ?? [];
  const approvals = distinct(calls.map(({ approval }) => approval?.status === "pending" && approval));
  const events = distinct(calls.map(({ event }) => event?.status === "open" && event));
  const questions = distinct(calls.map(({ question }) => question?.status === "open" && question));
  /** A model may use a call's id again in a later step, so the nth line with an id is the nth call with it. */
  function statusOf(part: Part) {
    const asked = run?.steps.flatMap((step) => step.calls ?? []).filter(({ id }) => id === part.id);
    const made = asked?.[parts.filter(({ id }) => id === part.id).indexOf(part)]?.call;
    const call = calls.find(({ id }) => id === made);
    return call && <CallStatus call={call} />;
  }
  const waiting = state === "paused" ? <Hourglass /> : <LoaderCircle className="spin" />;
  return (
    <div className="stack tight">
      <Opening run={opening} />
      {parts.map((part, index) =>
        part.kind === "text" ? (
          <Markdown key={part.id} text={part.text} />
        ) : (
          // biome-ignore lint/suspicious/noArrayIndexKey: a model may use a call's id again in a later step
          <p key={index} className="activity">
            {part.done || state === "ended" ? <Wrench /> : waiting}{" "}
            {part.tool && <span className="name">{part.tool}</span>} <span className="truncate">{part.text}</span>
            {statusOf(part)}
          </p>
        ),
      )}
      {approvals.length > 0 && <ApprovalCards waiting={approvals} own />}
      {questions.map((question) => (
        <QuestionCard key={question.id} question={question} />
      ))}
      {events.map((event) => (
        <EventCard key={event.id} event={event} />
      ))}
      {run?.calls.map(
        (call) => call.error?.connect && <ConnectCard key={call.id} connect={call.error.connect} call={call} />,
      )}
      {run?.calls.map((call) => madeDocument(call) && <DocumentButton key={call.id} call={call} />)}
      {error && <Notice tone="red">{capitalise(error)}</Notice>}
      <ErrorNotice error={cancel.error} />
      <div className="activity">
        {state === "working" && (
          <>
            {waiting} <span className="truncate">{run?.queued ? "Waiting for the turn before" : status}</span>
          </>
        )}
        {cancelled && "Stopped."}
        {state !== "ended" && (
          <Button small variant="quiet" icon={CircleStop} busy={cancel.isPending} onClick={() => cancel.mutate()}>
            Stop
          </Button>
        )}
        {onTrace && (
          <Button small variant="quiet" icon={ListTree} onClick={onTrace}>
            Show trace
          </Button>
        )}
      </div>
    </div>
  );
}

/** A workflow's call carries the approval, the question or the event of its step too. */
const distinct = <T extends { id: string }>(items: (T | false)[]) => [
  ...new Map(items.flatMap((item) => (item ? [[item.id, item] as const] : []))).values(),
];
