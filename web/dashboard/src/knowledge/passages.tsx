import { Search } from "lucide-react";
import { api, body, named } from "../api/client";
import { usePages } from "../api/queries";
import type { KnowledgeDocument, Schemas } from "../api/types";
import { Form } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { capitalise, formatAmount } from "../lib/format";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Section } from "../ui/Page";
import { LoadedPages, Notice } from "../ui/states";

type Passage = Schemas["StoredPassage"] & Partial<Pick<Schemas["Passage"], "source" | "score">>;

function PassageList({ passages }: { passages: Passage[] }) {
  return (
    <ol className="list padded" aria-label="Passages">
      {passages.map(({ source, heading, page, score, text }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a passage is known by its place
        <li key={index}>
          <div className="row hint">
            <span className="grow">{[source, heading, page && `page ${page}`].filter(Boolean).join(" · ")}</span>
            {score !== undefined && <span>Score {formatAmount(score)}</span>}
          </div>
          <p className="reply">{text}</p>
        </li>
      ))}
    </ol>
  );
}

/** What was read from a document. */
export function Passages({ base, document, onClose }: { base: string; document: KnowledgeDocument; onClose(): void }) {
  const path = { name: base, document: document.id };
  const query = usePages(["passages", base, document.edition], (query) =>
    api.GET("/api/v1/knowledge_bases/{name}/documents/{document}/passages", { params: { path, query } }),
  );
  return (
    <Dialog title={document.name} size="drawer" onClose={onClose}>
      <LoadedPages query={query} empty={null}>
        {(passages) => <PassageList passages={passages} />}
      </LoadedPages>
    </Dialog>
  );
}

export function TrySearch({ base }: { base: string }) {
  const form = useForm({ query: "" }, (query) =>
    body(api.POST("/api/v1/knowledge_bases/{name}/search", { ...named(base), body: query })),
  );
  const { passages, warning } = form.result ?? {};
  return (
    <aside className="aside" aria-label="Try a search">
      <Section title="Try a search" description="It finds what a retriever would.">
        <Form
          form={form}
          footer={
            <Button type="submit" variant="primary" icon={Search} busy={form.pending}>
              Search
            </Button>
          }
        >
          <TextField
            bind={form.fields.at("query")}
            label="Query"
            placeholder="How long do I have to return an order?"
          />
        </Form>
        {warning && <Notice tone="amber">{capitalise(warning)}</Notice>}
        {passages &&
          (passages.length > 0 ? <PassageList passages={passages} /> : <p className="muted">No passage matches.</p>)}
      </Section>
    </aside>
  );
}
