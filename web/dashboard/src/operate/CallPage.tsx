import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "@tanstack/react-router";
import { ListTree } from "lucide-react";
import { approvalQuery, callQuery, isFinished } from "../api/queries";
import type { Call } from "../api/types";
import { formatAmount, formatDateTime, formatMilliseconds } from "../lib/format";
import { prettyJson } from "../lib/json";
import { QuestionCard } from "../mcp/QuestionCard";
import { CallPolicy } from "../policy/CallPolicy";
import { SaveAsTest } from "../policy/SaveAsTest";
import { Code } from "../ui/Code";
import { Facts, Page, Section } from "../ui/Page";
import { Loaded } from "../ui/states";
import { ApprovalCards } from "./ApprovalCard";
import { CallResult, CallStatus, channels, Timeline } from "./CallParts";
import { CancelCall } from "./CancelCall";
import { EventRecord } from "./events";
import { isUnknown, Resolution } from "./Resolution";
import { UserName } from "./UserName";
import { WorkflowTrace } from "./WorkflowTrace";

export function CallPage() {
  const { id } = useParams({ from: "/app/calls/$id" });
  const query = useQuery(callQuery(id));
  const call = query.data;
  return (
    <Page
      title={call?.tool ?? "Call"}
      parent={<Link to="/calls">Calls</Link>}
      badges={call && <CallStatus call={call} />}
      description={id}
      actions={
        <>
          {call && <CancelCall call={call} />}
          {call && <SaveAsTest call={call} />}
          {call?.run && (
            <Link to="/runs/$id" params={{ id: call.run }} className="button">
              <ListTree /> Trace of its run
            </Link>
          )}
        </>
      }
    >
      <Loaded query={query}>{(call) => <CallRecord key={id} call={call} />}</Loaded>
    </Page>
  );
}

function CallRecord({ call }: { call: Call }) {
  const { approval, tool, agent } = call;
  const note = useQuery({ ...approvalQuery(approval?.id ?? ""), enabled: Boolean(approval?.decided_by) }).data?.note;
  return (
    <>
      <div className="card">
        <Facts
          of={{
            Time: formatDateTime(call.created_at),
            Tool: call.tool_version && (
              <Link to="/tools/$name" params={{ name: tool }}>
                Version {call.tool_version}
              </Link>
            ),
            Agent: agent && (
              <Link to="/agents/$name/{-$tab}" params={{ name: agent }}>
                {agent}
              </Link>
            ),
            [call.fact ? "Read as the fact" : "Step of a workflow"]: call.parent && (
              <Link to="/calls/$id" params={{ id: call.parent }}>
                {call.step}
              </Link>
            ),
            Undoes: call.undoes && (
              <Link to="/calls/$id" params={{ id: call.undoes }}>
                That step's call
              </Link>
            ),
            User: call.user && <UserName of={call} />,
            "User pool": call.user_pool,
            Channel: channels[call.channel] ?? call.channel,
            Duration: formatMilliseconds(call.duration_ms),
            Attempts: call.attempts,
            Cost: call.cost && formatAmount(call.cost),
            Conversation: call.conversation,
            "Reason for the agent": approval?.reason,
            "Private note": note,
          }}
        />
      </div>
      <ApprovalCards waiting={approval?.status === "pending" ? [approval] : []} />
      {call.question?.status === "open" && <QuestionCard key={call.question.id} question={call.question} />}
      {isUnknown(call) && (
        <Section title="Did it happen?">
          <Resolution call={call} />
        </Section>
      )}
      {call.decision && (
        <Section title="Rules and facts">
          <CallPolicy call={call} />
        </Section>
      )}
      {call.event && <EventRecord event={call.event} />}
      <WorkflowTrace call={call.id} finished={isFinished(call)} title="Steps" />
      <Section title="Timeline">
        <Timeline stages={call.stages} />
      </Section>
      <div className="columns wide">
        <Code label="Input" text={prettyJson(call.arguments ?? {})} />
        <div className="stack">
          <CallResult call={call} />
        </div>
      </div>
    </>
  );
}
