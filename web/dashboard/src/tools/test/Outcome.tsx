import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { callQuery, isFinished } from "../../api/queries";
import { ConnectCard } from "../../connections/connecting";
import { formatMilliseconds } from "../../lib/format";
import { QuestionCard } from "../../mcp/QuestionCard";
import { ApprovalCard } from "../../operate/ApprovalCard";
import { CallResult, CallStatus } from "../../operate/CallParts";
import { CancelCall } from "../../operate/CancelCall";
import { EventCard, EventRecord } from "../../operate/events";
import { WorkflowTrace } from "../../operate/WorkflowTrace";
import { Loaded, reveal } from "../../ui/states";

/** A call with whatever it needs from the builder, who has just made it if it is their `own`. */
export function Outcome({ id, hasSteps, own = true }: { id: string; hasSteps?: boolean; own?: boolean }) {
  const query = useQuery(callQuery(id));
  return (
    <Loaded query={query}>
      {(call) => (
        <div className="stack" ref={own ? reveal : undefined}>
          <div className="row" role="status">
            <CallStatus call={call} />
            <span className="grow muted">{formatMilliseconds(call.duration_ms)}</span>
            <CancelCall call={call} />
            <Link to="/calls/$id" params={{ id }}>
              Timeline
            </Link>
          </div>
          {hasSteps && <WorkflowTrace call={id} finished={isFinished(call)} />}
          {call.approval?.status === "pending" ? (
            <ApprovalCard key={call.approval.id} approval={call.approval} own={own} />
          ) : own && call.question?.status === "open" ? (
            <QuestionCard key={call.question.id} question={call.question} />
          ) : own && call.event?.status === "open" ? (
            <EventCard key={call.event.id} event={call.event} />
          ) : (
            <CallResult call={call} />
          )}
          {call.event?.mode === "async" && call.event.status !== "open" && <EventRecord event={call.event} />}
          {own && call.error?.connect && (
            <ConnectCard key={id} connect={call.error.connect} call={call} next="Run the test again." />
          )}
        </div>
      )}
    </Loaded>
  );
}
