import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Bot, ListTree, MessagesSquare, RotateCcw, SendHorizontal } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { randomName } from "../../../shared/random";
import { useCan } from "../access/session";
import { api, body } from "../api/client";
import { runQuery } from "../api/queries";
import type { Agent, Schemas } from "../api/types";
import { Form } from "../form/Form";
import { TextField } from "../form/inputs";
import { UserFields } from "../form/UserFields";
import { useForm } from "../form/useForm";
import { Trace } from "../operate/Trace";
import { Button } from "../ui/Button";
import { Section } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { useKeptChat } from "./kept";
import { Turn } from "./Turn";

export function TestChat({ agent }: { agent: Agent }) {
  const canCall = useCan("call");
  if (!canCall)
    return (
      <Empty icon={MessagesSquare} title="Your role cannot chat with agents">
        Builders and owners can.
      </Empty>
    );
  if (agent.model) return <Chat agent={agent.name} />;
  return (
    <Empty icon={Bot} title="This agent has no model">
      Choose one in its{" "}
      <Link to="/agents/$name/{-$tab}" params={{ name: agent.name, tab: "settings" }}>
        settings
      </Link>{" "}
      to chat with it.
    </Empty>
  );
}

function sendOnEnter(event: KeyboardEvent<HTMLTextAreaElement>) {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

function Chat({ agent }: { agent: string }) {
  const [runs, setRuns] = useState<Schemas["Run"][]>([]);
  const { kept, keep, drop } = useKeptChat(agent);
  const [picked, setPicked] = useState<string>();
  const traced = picked ?? runs.at(-1)?.id;
  const test = useCan("write");

  // These are the turns from before a reload, and those that an event's answer or a new connection starts.
  const conversation_id = kept?.conversation_id;
  const latest = useQuery({
    queryKey: ["latest runs", conversation_id],
    queryFn: () =>
      body(api.GET("/api/v1/runs", { params: { query: { conversation_id, limit: runs.length > 0 ? 10 : 50 } } })),
    enabled: Boolean(conversation_id),
    refetchInterval: 2000,
    gcTime: 0,
  }).data?.items;
  const news = latest?.filter(({ id }) => !runs.some((run) => run.id === id)) ?? [];
  if (news.length > 0) setRuns([...runs, ...news].sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at)));

  // A message whose reply was lost is sent again as the same one.
  const unconfirmed = useRef<{ message: string; conversation: string; key: string }>(undefined);
  const form = useForm<Schemas["RunRequest"], void>({ message: "", user: kept?.user }, async (request) => {
    const { message = "" } = request;
    if (unconfirmed.current?.message !== message) {
      const conversation = kept?.conversation ?? `Test chat ${new Date().toISOString()}`;
      unconfirmed.current = { message, conversation, key: randomName() };
    }
    const { conversation, key } = unconfirmed.current;
    const params = { path: { agent }, query: { wait: "0s" }, header: { "Idempotency-Key": key } };
    const run = (await body(
      api.POST("/api/v1/agents/{agent}/runs", { params, body: { ...request, conversation, test } }),
    )) as Schemas["Run"];
    unconfirmed.current = undefined;
    keep(run, request.user);
    setRuns((earlier) => (earlier.some(({ id }) => id === run.id) ? earlier : [...earlier, run]));
    setPicked(undefined);
    form.fields.at("message").update((typed) => (typed === request.message ? "" : typed));
  });

  function startOver() {
    unconfirmed.current = undefined;
    drop();
    setRuns([]);
    setPicked(undefined);
  }

  return (
    <div className="with-aside chat">
      <section className="chat-pane" aria-label="Chat">
        <div className="chat-header">
          {/* A conversation belongs to one user. */}
          <fieldset className="grow" disabled={Boolean(kept)}>
            <UserFields bind={form.fields.at("user")} />
          </fieldset>
          {kept && (
            <Button small icon={RotateCcw} onClick={startOver}>
              New conversation
            </Button>
          )}
        </div>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <div className="chat-log" role="log" aria-label="Messages" tabIndex={0}>
          <div className="stack">
            {runs.length === 0 && (
              <Empty icon={MessagesSquare} title="Try the agent">
                Its tools run for real, with their rules and approvals.
              </Empty>
            )}
            {runs.map((run) => (
              <Turn key={run.id} opening={run} onTrace={run.id === traced ? undefined : () => setPicked(run.id)} />
            ))}
          </div>
        </div>
        <Form
          form={form}
          footer={
            <Button type="submit" variant="primary" icon={SendHorizontal} busy={form.pending}>
              Send
            </Button>
          }
        >
          <TextField
            bind={form.fields.at("message")}
            label="Message"
            hideLabel
            rows={1}
            required
            placeholder={`Message ${agent}`}
            onKeyDown={sendOnEnter}
          />
        </Form>
      </section>
      <aside className="aside" aria-label="Trace">
        <Section
          title="Trace"
          actions={
            traced && (
              <Link to="/runs/$id" params={{ id: traced }}>
                Open
              </Link>
            )
          }
        >
          {traced ? (
            <LiveTrace id={traced} />
          ) : (
            <Empty icon={ListTree} title="Nothing to trace yet">
              Each turn's tools, steps and calls appear here.
            </Empty>
          )}
        </Section>
      </aside>
    </div>
  );
}

function LiveTrace({ id }: { id: string }) {
  return <Loaded query={useQuery(runQuery(id))}>{(run) => <Trace run={run} />}</Loaded>;
}
