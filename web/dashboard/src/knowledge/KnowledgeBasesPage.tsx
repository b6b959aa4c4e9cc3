import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { BookOpen } from "lucide-react";
import { formatCount, humanise } from "../lib/format";
import { CreateButton } from "../ui/actions";
import { Page } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { Empty, LoadedList } from "../ui/states";
import { PagedTable } from "../ui/Table";
import { BaseDialog } from "./BaseDialog";
import { summariesQuery } from "./knowledge";

export function KnowledgeBasesPage() {
  const query = useQuery(summariesQuery);
  return (
    <Page
      title="Knowledge bases"
      description="Documents that a retriever searches, so that an agent can answer with its source."
      actions={
        <CreateButton label="New knowledge base" scope="write">
          {(close) => <BaseDialog onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={BookOpen} title="No knowledge bases yet">
            Create a knowledge base, and add files or web pages to it.
          </Empty>
        }
      >
        {(bases) => (
          <PagedTable
            label="Knowledge bases"
            rows={bases}
            rowKey={({ name }) => name}
            columns={[
              {
                title: "Knowledge base",
                kind: "fill",
                cell: ({ name, description }) => (
                  <div className="lines">
                    <Link to="/knowledge/$name" params={{ name }} className="row-link name truncate">
                      {name}
                    </Link>
                    <span className="muted truncate">{description}</span>
                  </div>
                ),
              },
              { title: "Search", minor: true, cell: ({ mode }) => humanise(mode) },
              {
                title: "Documents",
                kind: "number",
                cell: ({ documents, failed }) => (
                  <div className="row end">
                    {failed > 0 && <Pill tone="red">{formatCount(failed)} failed</Pill>}
                    {formatCount(documents)}
                  </div>
                ),
              },
              { title: "Passages", kind: "number", minor: true, cell: ({ passages }) => formatCount(passages) },
            ]}
          />
        )}
      </LoadedList>
    </Page>
  );
}
