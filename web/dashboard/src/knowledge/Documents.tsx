import { useMutation, useQuery } from "@tanstack/react-query";
import { FileText, RefreshCw } from "lucide-react";
import { useCan } from "../access/session";
import { api, named } from "../api/client";
import { everything, isFinished } from "../api/queries";
import type { KnowledgeDocument } from "../api/types";
import { capitalise, formatCount, plural } from "../lib/format";
import { CreateButton, DeleteButton } from "../ui/actions";
import { Button, IconButton } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { Section } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { Empty, ErrorNotice, LoadedList, Notice } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { AddDocuments, ReplaceDocument } from "./AddDocuments";
import { Passages } from "./passages";

export function Documents({ base, hybrid }: { base: string; hybrid: boolean }) {
  const canWrite = useCan("write");
  const isBusy = (document: KnowledgeDocument) =>
    !isFinished(document) || (hybrid && document.embedded < document.passages);
  const query = useQuery({
    queryKey: ["documents", base],
    queryFn: () =>
      everything((query) =>
        api.GET("/api/v1/knowledge_bases/{name}/documents", { params: { path: { name: base }, query } }),
      ),
    refetchInterval: ({ state }) => (state.data?.some(isBusy) ? 1000 : false),
  });
  return (
    <Section
      plain
      title="Documents"
      actions={
        <CreateButton label="Add documents" scope="write">
          {(close) => <AddDocuments base={base} onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={FileText} title="No documents yet">
            Add text, Markdown, HTML, PDF, DOCX or CSV files, or a web page.
          </Empty>
        }
      >
        {(documents) => (
          <>
            {hybrid && <Embedding base={base} documents={documents} />}
            <PagedTable
              label="Documents"
              rows={documents}
              rowKey={({ id }) => id}
              columns={[
                { title: "Document", kind: "fill", cell: (document) => <Summary base={base} document={document} /> },
                { title: "Status", cell: (document) => <Status document={document} /> },
                canWrite && {
                  title: "Actions",
                  kind: "actions",
                  cell: (document) => <Actions base={base} document={document} />,
                },
              ]}
            />
          </>
        )}
      </LoadedList>
    </Section>
  );
}

interface Props {
  base: string;
  document: KnowledgeDocument;
}

function Summary({ base, document }: Props) {
  const { name, reason, warning, passages, status } = document;
  return (
    <div className="lines">
      <span className="name truncate" title={name}>
        {name}
      </span>
      {reason && <span className="field-error wrapping">{capitalise(reason)}</span>}
      {warning && <span className="muted wrapping">{capitalise(warning)}</span>}
      {passages > 0 && (
        <span className="muted wrapping">
          <Opener
            button={(open) => (
              <button type="button" className="text-button" onClick={open}>
                {plural(passages, "passage")}
              </button>
            )}
          >
            {(close) => <Passages base={base} document={document} onClose={close} />}
          </Opener>
          {status !== "succeeded" && " of the earlier version can still be found"}
        </span>
      )}
    </div>
  );
}

function Status({ document: { name, status, progress } }: { document: KnowledgeDocument }) {
  if (status === "succeeded") return <Pill tone="green">Ready</Pill>;
  if (status === "failed") return <Pill tone="red">Failed</Pill>;
  return <progress aria-label={`Reading ${name}`} max={100} value={progress} />;
}

function Actions({ base, document }: Props) {
  const params = { path: { name: base, document: document.id } };
  return (
    <div className="row tight">
      <Opener button={(open) => <IconButton icon={RefreshCw} label={`Replace ${document.name}`} onClick={open} />}>
        {(close) => <ReplaceDocument base={base} document={document} onClose={close} />}
      </Opener>
      <DeleteButton
        verb="Delete"
        what={document.name}
        onConfirm={() => api.DELETE("/api/v1/knowledge_bases/{name}/documents/{document}", { params })}
      >
        No search finds it from now on.
      </DeleteButton>
    </div>
  );
}

function Embedding({ base, documents }: { base: string; documents: KnowledgeDocument[] }) {
  const canWrite = useCan("write");
  const retry = useMutation({ mutationFn: () => api.POST("/api/v1/knowledge_bases/{name}/embed", named(base)) });
  const missing = documents.reduce((sum, { passages, embedded }) => sum + passages - embedded, 0);
  const failure = documents.find((document) => document.embedding_failure)?.embedding_failure;
  if (missing === 0) return null;
  return (
    <>
      <Notice tone={failure ? "amber" : undefined}>
        <div className="row wrap">
          <p className="grow">
            Passages still to embed: {formatCount(missing)}. They are found by keyword. {failure && capitalise(failure)}
          </p>
          {failure && canWrite && (
            <Button small busy={retry.isPending} onClick={() => retry.mutate()}>
              Embed again
            </Button>
          )}
        </div>
      </Notice>
      <ErrorNotice error={retry.error} />
    </>
  );
}
