import { Link } from "@tanstack/react-router";
import { ChevronRight } from "lucide-react";
import type { Call, PageEvent, Schemas } from "../api/types";
import { prettyText } from "../lib/json";
import { CallPolicy, wasJudged } from "../policy/CallPolicy";
import { Code } from "../ui/Code";
import { Pill, StatusPill } from "../ui/Pill";
import { EventRecord } from "./events";
import { StepsOf } from "./WorkflowTrace";

/** A call as the model made it: the tool's name, its input and its output. Its event follows, if among `events`. */
export function StepCall({ call, record, events }: { call: Schemas["StepCall"]; record?: Call; events: PageEvent[] }) {
  const event = events.find((event) => event.call === call.call);
  return (
    <>
      <details className="disclosure step-call" open>
        <summary>
          <ChevronRight />
          <span className="grow name truncate">{call.name}</span>
          {call.code ? (
            <Pill tone="red">{call.code}</Pill>
          ) : (
            <StatusPill status={call.done ? "succeeded" : "pending"} />
          )}
        </summary>
        <div className="stack tight">
          <div className="columns wide tight">
            <Code label="Input" text={prettyText(call.arguments)} />
            {call.done && <Code label="Output" text={prettyText(call.result ?? "")} />}
          </div>
          {record?.decision && wasJudged(record) && <CallPolicy call={record} />}
          {call.call && <StepsOf tool={call.name} call={call.call} finished={call.done} />}
          {call.call && (
            <Link to="/calls/$id" params={{ id: call.call }} className="start">
              Timeline
            </Link>
          )}
        </div>
      </details>
      {event && <EventRecord event={event} />}
    </>
  );
}
