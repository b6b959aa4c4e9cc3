import { useQuery } from "@tanstack/react-query";
import { Bot } from "lucide-react";
import { useCan, useSession } from "../access/session";
import { ClientSetUp } from "../agents/McpClients";
import { api, body, identified } from "../api/client";
import { everything, usePages } from "../api/queries";
import type { Schemas } from "../api/types";
import { capitalise } from "../lib/format";
import { useKept } from "../lib/hooks";
import { prettyJson } from "../lib/json";
import { ApprovalCard } from "../operate/ApprovalCard";
import { PasswordSection } from "../settings/Account";
import { DeleteButton, OpenButton } from "../ui/actions";
import { Code } from "../ui/Code";
import { Dialog } from "../ui/Dialog";
import { Disclosure } from "../ui/Disclosure";
import { Page, Section } from "../ui/Page";
import { StatusPill } from "../ui/Pill";
import { Empty, Loaded, LoadedPages } from "../ui/states";
import { Table } from "../ui/Table";
import { Time } from "../ui/Time";
import { OwnAccounts } from "./OwnAccounts";
import { OwnTokens } from "./OwnTokens";

/** All that a member has as a user of agents. */
export function OwnPage() {
  const { groups } = useSession();
  return (
    <Page title="Your agents" description={groups.length > 0 && `Your groups: ${groups.join(", ")}`}>
      {useCan("self") ? (
        <Own />
      ) : (
        <Empty icon={Bot} title="A viewer uses no agents">
          An owner can give you another role.
        </Empty>
      )}
    </Page>
  );
}

function Own() {
  const query = useQuery({ queryKey: ["own agents"], queryFn: () => body(api.GET("/api/v1/me")) });
  const hasSettings = useCan("read");
  return (
    <Loaded query={query}>
      {({ agents, accounts }) => (
        <div className="stack loose readable">
          <Waiting />
          <Agents agents={agents} />
          {accounts.length > 0 && <OwnAccounts accounts={accounts} />}
          <OwnTokens agents={agents.map(({ name }) => name)} />
          <AlwaysAllowed />
          <Calls />
          {!hasSettings && <PasswordSection />}
        </div>
      )}
    </Loaded>
  );
}

function Waiting() {
  const path = useCan("approve_group") ? "/api/v1/approvals" : "/api/v1/me/approvals";
  const query = usePages(
    ["own approvals"],
    (page) => api.GET(path, { params: { query: { ...page, order: "oldest" } } }),
    2000,
  );
  const { items } = useKept(query.data ?? []);
  return (
    items.length > 0 && (
      <Section plain title="Approvals">
        {items.map(({ item, gone }) => (
          <ApprovalCard key={item.id} approval={item} asked over={gone} whole />
        ))}
        <LoadedPages query={query} empty={null}>
          {() => null}
        </LoadedPages>
      </Section>
    )
  );
}

function Agents({ agents }: { agents: Schemas["OwnAgent"][] }) {
  if (agents.length === 0)
    return (
      <Empty icon={Bot} title="No agents yet">
        Ask an owner to add you to a group that has one.
      </Empty>
    );
  return agents.map(({ name, description }) => (
    <Section key={name} title={name} description={description}>
      <Disclosure title={`Set up ${name} in your client`}>
        <ClientSetUp agent={name} keyName="token" />
      </Disclosure>
    </Section>
  ));
}

function AlwaysAllowed() {
  const { data = [] } = useQuery({
    queryKey: ["own remembered"],
    queryFn: () => everything((query) => api.GET("/api/v1/me/remembered_approvals", { params: { query } })),
  });
  return (
    data.length > 0 && (
      <Section title="Always allowed" description="These run without asking you, until they change.">
        {data.map(({ id, tool }) => (
          <div key={id} className="row">
            <span className="name grow truncate">{tool}</span>
            <DeleteButton
              verb="Revoke"
              what={tool}
              onConfirm={() => api.DELETE("/api/v1/me/remembered_approvals/{id}", identified(id))}
            >
              You are asked again at the next call.
            </DeleteButton>
          </div>
        ))}
      </Section>
    )
  );
}

function Calls() {
  const query = usePages(["own calls"], (query) => api.GET("/api/v1/me/calls", { params: { query } }), 5000);
  return (
    <Section plain title="Your calls">
      <LoadedPages query={query} empty={<p className="muted">There are none yet.</p>}>
        {(calls) => (
          <Table
            label="Your calls"
            rows={calls}
            rowKey={({ id }) => id}
            columns={[
              { title: "Tool", kind: "fill", cell: ({ tool }) => <span className="name">{tool}</span> },
              { title: "Agent", minor: true, cell: ({ agent }) => agent },
              { title: "Status", cell: ({ status }) => <StatusPill status={status} /> },
              { title: "Time", kind: "number", minor: true, cell: ({ created_at }) => <Time at={created_at} /> },
              {
                title: "Actions",
                kind: "actions",
                cell: ({ tool, arguments: input, content, approval }) => (
                  <OpenButton label="Show">
                    {(close) => (
                      <Dialog title={tool} size="wide" onClose={close}>
                        {approval?.decided_by && (
                          <p>
                            {capitalise(approval.status)} by {approval.decided_by}.
                          </p>
                        )}
                        <Code label="Input" text={prettyJson(input ?? {})} />
                        <Code label="Result" text={content} />
                      </Dialog>
                    )}
                  </OpenButton>
                ),
              },
            ]}
          />
        )}
      </LoadedPages>
    </Section>
  );
}
