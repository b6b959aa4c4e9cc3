import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import { ChevronLeft, Inbox, MessagesSquare } from "lucide-react";
import { Fragment } from "react";
import { api } from "../api/client";
import { agentsQuery, everything, isFinished, useNames, usePages } from "../api/queries";
import type { PageEvent, Schemas } from "../api/types";
import { capitalise } from "../lib/format";
import { useHeld, useSettled } from "../lib/hooks";
import { Filter, SearchBox } from "../ui/filters";
import { Page } from "../ui/Page";
import { StatusPill } from "../ui/Pill";
import { Empty, ErrorNotice, LoadedPages, NoMatches, Notice } from "../ui/states";
import { Time } from "../ui/Time";
import { Opening } from "./Opening";
import { StepCall } from "./StepCall";

export function InboxPage() {
  const { conversation, agent, user } = useSearch({ from: "/app/inbox" });
  const sought = useSettled(user?.trim(), 200);
  const navigate = useNavigate({ from: "/inbox" });
  const agents = useNames(agentsQuery);
  const query = usePages(
    ["conversations", agent, sought],
    (page) => api.GET("/api/v1/conversations", { params: { query: { ...page, agent, user: sought } } }),
    4000,
  );
  return (
    <Page
      title="Inbox"
      description="Conversations with your agents, and the tools behind each answer."
      actions={
        <>
          <SearchBox
            label="User ID"
            value={user}
            onChange={(user) => navigate({ search: { agent, user }, replace: true })}
          />
          <Filter
            label="Agent"
            all="All agents"
            options={agents}
            value={agent}
            onChange={(agent) => navigate({ search: { agent, user }, replace: true })}
          />
        </>
      }
    >
      <LoadedPages
        query={query}
        empty={
          sought ? (
            <NoMatches what="conversations" />
          ) : (
            <Empty icon={Inbox} title="No conversations yet">
              They appear here when someone chats with an agent.
            </Empty>
          )
        }
      >
        {(entries) => (
          <div className="inbox" data-reading={Boolean(conversation)}>
            <Entries key={`${agent} ${sought}`} entries={entries} filters={{ agent, user }} />
            <section className="card stack" aria-label="Conversation">
              <button type="button" className="button back start" onClick={() => navigate({ search: { agent, user } })}>
                <ChevronLeft /> All conversations
              </button>
              {conversation ? (
                <Conversation id={conversation} />
              ) : (
                <Empty icon={MessagesSquare} title="Choose a conversation" />
              )}
            </section>
          </div>
        )}
      </LoadedPages>
    </Page>
  );
}

/** A new message moves its conversation to the top, but not while the pointer is choosing one. */
function Entries({
  entries,
  filters,
}: {
  entries: Schemas["InboxEntry"][];
  filters: { agent?: string; user?: string };
}) {
  const { items, ...holding } = useHeld(entries);
  return (
    <nav className="list" aria-label="Conversations" {...holding}>
      {items.map((entry) => (
        <Link
          key={entry.id}
          to="/inbox"
          search={{ ...filters, conversation: entry.id }}
          resetScroll={false}
          className="choice"
        >
          <span className="grow lines">
            <span className="row">
              <span className="strong truncate">{entry.user ?? "Anonymous"}</span>
              <span className="grow hint truncate">{entry.agent}</span>
              <span className="hint">
                <Time at={entry.updated_at} />
              </span>
            </span>
            <span className="muted truncate">{entry.last_message}</span>
          </span>
        </Link>
      ))}
    </nav>
  );
}

function Conversation({ id }: { id: string }) {
  const query = usePages(
    ["runs", id],
    (page) => api.GET("/api/v1/runs", { params: { query: { ...page, conversation_id: id } } }),
    2000,
  );
  const events = useQuery({
    queryKey: ["events", id],
    queryFn: () =>
      everything((page) => api.GET("/api/v1/events", { params: { query: { ...page, conversation_id: id } } })),
    refetchInterval: 2000,
  });
  return (
    <div className="stack upwards">
      <ErrorNotice error={events.error} />
      <LoadedPages query={query} empty={<Empty icon={MessagesSquare} title="This conversation has no messages" />}>
        {(runs) => (
          <div className="stack loose">
            {runs.toReversed().map((run) => (
              <Exchange key={run.id} run={run} events={events.data ?? []} />
            ))}
          </div>
        )}
      </LoadedPages>
    </div>
  );
}

function Exchange({ run, events }: { run: Schemas["Run"]; events: PageEvent[] }) {
  return (
    <article className="stack tight">
      <Opening run={run} />
      {run.steps.map((step, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a step is known by its number
        <Fragment key={index}>
          {step.text && <p className="reply">{step.text}</p>}
          {step.calls?.map((call) => (
            <StepCall key={call.id} call={call} events={events} />
          ))}
        </Fragment>
      ))}
      {run.error && <Notice tone="red">{capitalise(run.error.message)}</Notice>}
      <div className="row hint">
        {!isFinished(run) && <StatusPill status={run.status} />}
        <Time at={run.created_at} />
        <Link to="/runs/$id" params={{ id: run.id }}>
          Trace
        </Link>
      </div>
    </article>
  );
}
