import { MessageCircleQuestion } from "lucide-react";
import { useCallback, useState } from "react";
import { questionFields } from "../../../shared/question";
import { api, identified } from "../api/client";
import type { Schemas } from "../api/types";
import { Form } from "../form/Form";
import { useForm } from "../form/useForm";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/states";
import { Time } from "../ui/Time";

/** What an MCP server asks in the middle of a call. */
export function QuestionCard({ question }: { question: Schemas["ServerQuestion"] }) {
  const [fields] = useState(() => questionFields(question));
  const show = useCallback((place: HTMLElement | null) => place?.replaceChildren(fields.element), [fields]);
  const send = (body: Schemas["QuestionAnswer"]) =>
    api.POST("/api/v1/questions/{id}/answer", {
      params: { ...identified(question.id).params, query: { wait: "0s" } },
      body,
    });
  const accept = useForm({}, () => send({ action: "accept", content: fields.read() }));
  const decline = useForm({}, () => send({ action: "decline" }));
  const footer = (
    <>
      <Button busy={decline.pending} onClick={decline.submit}>
        Decline
      </Button>
      <Button type="submit" variant="primary" busy={accept.pending}>
        {question.url ? "Done" : "Answer"}
      </Button>
    </>
  );
  return (
    <article className="card stack approval" aria-label={`Question of ${question.server}`}>
      <div className="row wrap">
        <MessageCircleQuestion />
        <span>
          The MCP server <span className="name">{question.server}</span> asks
        </span>
        <span className="push hint">
          Expires <Time at={question.expires_at} />
        </span>
      </div>
      <Form form={accept} footer={footer}>
        <div ref={show} />
        <ErrorNotice error={decline.error} />
      </Form>
    </article>
  );
}
