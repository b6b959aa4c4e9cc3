import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { Pencil, Wrench } from "lucide-react";
import { useCan } from "../access/session";
import { api, named } from "../api/client";
import type { KnowledgeBase } from "../api/types";
import { humanise } from "../lib/format";
import { DeleteButton } from "../ui/actions";
import { IconButton } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { Page } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { Loaded } from "../ui/states";
import { BaseDialog } from "./BaseDialog";
import { Documents } from "./Documents";
import { baseQuery, summariesQuery } from "./knowledge";
import { TrySearch } from "./passages";

export function KnowledgeBasePage() {
  const { name } = useParams({ from: "/app/knowledge/$name" });
  const canWrite = useCan("write");
  const query = useQuery(baseQuery(name));
  const summary = useQuery(summariesQuery).data?.find((base) => base.name === name);
  return (
    <Page
      title={name}
      parent={<Link to="/knowledge">Knowledge bases</Link>}
      badges={summary && <Pill>{humanise(summary.mode)} search</Pill>}
      description={query.data?.description}
      actions={canWrite && query.data && <Actions base={query.data} />}
    >
      <Loaded query={query}>
        {() => (
          <div key={name} className="with-aside">
            <div className="stack">
              <Documents base={name} hybrid={summary?.mode === "hybrid"} />
              {summary && summary.tools.length > 0 && (
                <p className="row wrap muted">
                  Searched by
                  {summary.tools.map((tool) => (
                    <Link key={tool} to="/tools/$name" params={{ name: tool }} className="name">
                      {tool}
                    </Link>
                  ))}
                </p>
              )}
            </div>
            <TrySearch base={name} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ base }: { base: KnowledgeBase }) {
  const navigate = useNavigate();
  async function remove() {
    await api.DELETE("/api/v1/knowledge_bases/{name}", named(base.name));
    await navigate({ to: "/knowledge" });
  }
  return (
    <>
      <Link to="/tools/new/$type" params={{ type: "retriever" }} search={{ source: base.name }} className="button">
        <Wrench /> Make a retriever
      </Link>
      <Opener button={(open) => <IconButton icon={Pencil} label="Edit knowledge base" onClick={open} />}>
        {(close) => <BaseDialog stored={base} onClose={close} />}
      </Opener>
      <DeleteButton verb="Delete" what={base.name} onConfirm={remove}>
        All its documents go with it. Delete its retrievers first.
      </DeleteButton>
    </>
  );
}
