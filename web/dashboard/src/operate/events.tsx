import { AppWindow, ChevronRight } from "lucide-react";
import { api, identified } from "../api/client";
import type { PageEvent, Schemas } from "../api/types";
import { Radios } from "../form/choices";
import { json } from "../form/codecs";
import { Form } from "../form/Form";
import { ParsedField, TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { prettyJson, prettyText } from "../lib/json";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Pill, StatusPill } from "../ui/Pill";
import { Time } from "../ui/Time";

/** Stands in for the page in a test: the builder types what its responder would give. */
export function EventCard({ event }: { event: PageEvent }) {
  const form = useForm<Schemas["Answer"] & { fails?: boolean }, unknown>({}, ({ fails, result, error }) =>
    api.POST("/api/v1/events/{id}/answer", { ...identified(event.id), body: fails ? { error } : { result } }),
  );
  const { fails } = form.value;
  return (
    <article className="card stack approval" aria-label={`Event ${event.name}`}>
      <div className="row wrap">
        <AppWindow />
        <span className="name truncate">{event.name}</span>
        <Pill tone="amber">{event.mode === "async" ? "Async event" : "Event"}</Pill>
        <span className="push hint">
          Expires <Time at={event.expires_at} />
        </span>
      </div>
      <Code label="Input" text={prettyJson(event.input)} />
      <Form
        form={form}
        footer={
          <Button type="submit" variant="primary" busy={form.pending}>
            Send answer
          </Button>
        }
      >
        <Radios
          label="A test has no page, so answer in its place with"
          options={{ result: "A result", error: "An error" }}
          value={fails ? "error" : "result"}
          onChange={(kind) => form.fields.at("fails").set(kind === "error")}
        />
        {fails ? (
          <TextField bind={form.fields.at("error")} label="Error" required placeholder="The cart is locked" />
        ) : (
          <ParsedField
            bind={form.fields.at("result")}
            codec={json}
            label="Answer"
            code
            rows={2}
            required
            placeholder='{"done": true}'
          />
        )}
      </Form>
    </article>
  );
}

/** What a page was asked, and its raw answer, which visitors never see. */
export function EventRecord({ event }: { event: PageEvent }) {
  return (
    <details className="disclosure step-call" aria-label={`Event record of ${event.name}`} open>
      <summary>
        <ChevronRight />
        <Pill tone="accent">Event</Pill>
        <span className="grow name truncate">{event.name}</span>
        {event.error ? <Pill tone="red">{event.error.code}</Pill> : <StatusPill status={event.status} />}
      </summary>
      <div className="stack tight">
        <div className="columns wide tight">
          <Code label="Input" text={prettyJson(event.input)} />
          {event.answer && <Code label="Answer" text={prettyText(event.answer)} />}
          {event.error && <Code label="Error" text={event.error.message} />}
        </div>
        {event.answered_by && <p className="hint">Answered by {event.answered_by}</p>}
      </div>
    </details>
  );
}
