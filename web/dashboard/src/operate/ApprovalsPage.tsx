import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import { ShieldCheck } from "lucide-react";
import { api } from "../api/client";
import { usePages } from "../api/queries";
import type { Approval } from "../api/types";
import { humanise } from "../lib/format";
import { useKept } from "../lib/hooks";
import { FailingMessages } from "../settings/Deliveries";
import { Button } from "../ui/Button";
import { Filter } from "../ui/filters";
import { Page } from "../ui/Page";
import { StatusPill } from "../ui/Pill";
import { Empty, LoadedPages } from "../ui/states";
import { None, Table } from "../ui/Table";
import { Tabs, tabIn } from "../ui/Tabs";
import { Time } from "../ui/Time";
import { ApprovalCard } from "./ApprovalCard";

const tabs = { pending: "Waiting", all: "History" };

export function ApprovalsPage() {
  const search = useSearch({ from: "/app/approvals" });
  const navigate = useNavigate({ from: "/approvals" });
  const status = tabIn(tabs, search.tab);
  const kind = search.kind as Approval["kind"] | undefined;
  const order = status === "pending" ? "oldest" : "latest";
  const query = usePages(
    ["approvals", status, kind],
    (page) => api.GET("/api/v1/approvals", { params: { query: { ...page, status, kind, order } } }),
    1500,
  );
  return (
    <Page
      title="Approvals"
      description="Calls that wait for a person. Approving runs exactly what is shown, once."
      actions={
        <Filter
          label="Kind"
          all="Staff and user"
          options={{ staff: "Staff only", user: "User only" }}
          value={kind}
          onChange={(kind) => navigate({ search: { ...search, kind }, replace: true })}
        />
      }
    >
      <FailingMessages />
      <Tabs
        label="Approvals"
        tabs={tabs}
        selected={status}
        onSelect={(tab) => navigate({ search: { ...search, tab }, replace: true })}
      >
        {status === "all" ? (
          <LoadedPages query={query} empty={<NoApprovals title="No approvals yet" />}>
            {(approvals) => <History approvals={approvals} />}
          </LoadedPages>
        ) : (
          <Queue key={kind} query={query} />
        )}
      </Tabs>
    </Page>
  );
}

const NoApprovals = ({ title }: { title: string }) => (
  <Empty icon={ShieldCheck} title={title}>
    When a call needs a person's word, it appears here at once.
  </Empty>
);

/** New cards join at the end, and decided ones stay until they are cleared, so none moves under the pointer. */
function Queue({ query }: { query: UseInfiniteQueryResult<Approval[]> }) {
  const { items, dropGone } = useKept(query.data ?? []);
  return (
    <div className="stack readable">
      {items.map(({ item, gone }) => (
        <ApprovalCard key={item.id} approval={item} over={gone} whole />
      ))}
      {items.some(({ gone }) => gone) && (
        <div>
          <Button onClick={dropGone}>Clear the decided ones</Button>
        </div>
      )}
      <LoadedPages query={query} empty={<NoApprovals title="Nothing is waiting" />}>
        {() => null}
      </LoadedPages>
    </div>
  );
}

const History = ({ approvals }: { approvals: Approval[] }) => (
  <Table
    label="Approvals"
    rows={approvals}
    rowKey={({ id }) => id}
    columns={[
      {
        title: "Tool",
        cell: ({ call, tool }) => (
          <Link to="/calls/$id" params={{ id: call }} className="row-link name">
            {tool}
          </Link>
        ),
      },
      { title: "Status", cell: ({ status }) => <StatusPill status={status} /> },
      { title: "Kind", minor: true, cell: ({ kind }) => humanise(kind) },
      { title: "User", minor: true, cell: ({ member, user }) => member ?? user ?? <None /> },
      { title: "Decided by", minor: true, cell: ({ decided_by }) => decided_by ?? <None /> },
      {
        title: "Reason and note",
        kind: "fill",
        minor: true,
        cell: ({ reason, note }) => (
          <div className="lines muted">
            {reason && (
              <span className="truncate" title={reason}>
                For the agent: {reason}
              </span>
            )}
            {note && (
              <span className="truncate" title={note}>
                Private: {note}
              </span>
            )}
          </div>
        ),
      },
      {
        title: "Asked",
        kind: "number",
        cell: ({ created_at }) => (
          <span className="muted">
            <Time at={created_at} />
          </span>
        ),
      },
    ]}
  />
);
