import { keepPreviousData, queryOptions, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api/client";
import { everything, isFinished, runQuery, toolsQuery } from "../api/queries";
import type { Call, Schemas } from "../api/types";
import { prettyJson } from "../lib/json";
import { Code } from "../ui/Code";
import { Section } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { ErrorNotice, Loaded } from "../ui/states";
import { CallResult, CallStatus } from "./CallParts";
import { Trace } from "./Trace";

export type Step = Call | Schemas["Run"];

async function readSteps(parent: string): Promise<Step[]> {
  const calls = await everything((page) => api.GET("/api/v1/calls", { params: { query: { ...page, parent } } }));
  const runs = await everything((page) => api.GET("/api/v1/runs", { params: { query: { ...page, parent } } }));
  // The calls that a model step made are in its own trace, and a fact's read is no step.
  const ownCalls = calls.filter((call) => !call.fact && !runs.some(({ id }) => id === call.run));
  const sortable = ({ id }: Step) => id.replace(/^[a-z]+_/, "");
  return [...ownCalls, ...runs].sort((a, b) => (sortable(a) < sortable(b) ? -1 : 1));
}

/** What has run within a call, followed until that ends. */
export const stepsQuery = (call: string, finished: boolean) =>
  queryOptions({
    queryKey: ["steps", call, finished],
    queryFn: () => readSteps(call),
    refetchInterval: finished ? false : 1000,
  });

interface Props {
  call: string;
  finished: boolean;
}

/** The steps that ran within a call, if any did. With a `title` they are a section of their own. */
export function WorkflowTrace({ call, finished, title }: Props & { title?: string }) {
  const { data: steps, error } = useQuery({ ...stepsQuery(call, finished), placeholderData: keepPreviousData });
  if (!steps?.length) return <ErrorNotice error={error} />;
  const list = (
    <ol className="stack tight" aria-label="Steps that ran">
      {steps.map((step) => (
        <StepRecord key={step.id} step={step}>
          {"tool" in step ? <ToolStep call={step} /> : <ModelStep id={step.id} />}
        </StepRecord>
      ))}
    </ol>
  );
  return title ? <Section title={title}>{list}</Section> : list;
}

/** As WorkflowTrace, but it asks for nothing unless the tool is a workflow. */
export function StepsOf({ tool, ...props }: Props & { tool: string }) {
  const isWorkflow = useQuery(toolsQuery).data?.some(({ name, type }) => name === tool && type === "workflow");
  return isWorkflow && <WorkflowTrace {...props} />;
}

function StepRecord({ step, children }: { step: Step; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <li aria-label={`Step ${step.step}`}>
      <details className="disclosure step-call" onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <ChevronRight />
          <span className="name truncate">{step.step}</span>
          <span className="grow muted truncate">{"tool" in step ? step.tool : "Model"}</span>
          {"undoes" in step && <Pill tone="accent">Undo</Pill>}
          <CallStatus call={step} />
        </summary>
        {open && <div className="stack tight">{children}</div>}
      </details>
    </li>
  );
}

const ToolStep = ({ call }: { call: Call }) => (
  <>
    <Code label="Input" text={prettyJson(call.arguments ?? {})} />
    <StepsOf tool={call.tool} call={call.id} finished={isFinished(call)} />
    <CallResult call={call} />
    <Link to="/calls/$id" params={{ id: call.id }} className="start">
      Timeline
    </Link>
  </>
);

function ModelStep({ id }: { id: string }) {
  return (
    <Loaded query={useQuery(runQuery(id))}>
      {(run) => (
        <>
          <Code label="Message" text={run.message} />
          <Trace run={run} />
        </>
      )}
    </Loaded>
  );
}
