import { useQuery } from "@tanstack/react-query";
import { Link, useSearch } from "@tanstack/react-router";
import { CircleHelp } from "lucide-react";
import { api, body } from "../api/client";
import { callQuery, usePages } from "../api/queries";
import type { Call } from "../api/types";
import { capitalise, formatDateTime, plural } from "../lib/format";
import { useKept } from "../lib/hooks";
import { prettyJson } from "../lib/json";
import { Code } from "../ui/Code";
import { Facts, Page } from "../ui/Page";
import { Empty, LoadedPages, Notice } from "../ui/states";
import { Resolution } from "./Resolution";

/** How many writes nobody has looked into, if there are any. */
export function UnknownNotice({ agent }: { agent?: string }) {
  const { data } = useQuery({
    queryKey: ["unknown count", agent],
    queryFn: () => body(api.GET("/api/v1/usage", { params: { query: { agent, unresolved: true } } })),
    refetchInterval: 30_000,
  });
  const count = data?.items.reduce((sum, { calls }) => sum + calls, 0);
  if (!count) return null;
  return (
    <Notice tone="amber">
      <Link to="/unknown" search={{ agent }}>
        {plural(count, "write")} with an unknown outcome
      </Link>
      . Check what happened, and record it.
    </Notice>
  );
}

export function UnknownPage() {
  const { agent } = useSearch({ from: "/app/unknown" });
  return (
    <Page
      title="Unknown outcomes"
      description={`Writes${agent ? ` of ${agent}` : ""} that got no clear answer. Look each up, and record what you find.`}
    >
      <Queue key={agent} agent={agent} />
    </Page>
  );
}

/** As with approvals, a card keeps its place once it is settled. */
function Queue({ agent }: { agent?: string }) {
  const query = usePages(
    ["unknown", agent],
    (page) => api.GET("/api/v1/calls", { params: { query: { ...page, agent, unresolved: true } } }),
    5000,
  );
  const empty = (
    <Empty icon={CircleHelp} title="Nothing is in doubt">
      A write that times out or loses its connection appears here.
    </Empty>
  );
  return (
    <div className="stack readable">
      {useKept(query.data ?? []).items.map(({ item, gone }) => (
        <Card key={item.id} call={item} gone={gone} />
      ))}
      <LoadedPages query={query} empty={empty}>
        {() => null}
      </LoadedPages>
    </div>
  );
}

function Card({ call: listed, gone }: { call: Call; gone: boolean }) {
  const call = useQuery({ ...callQuery(listed.id), enabled: gone }).data ?? listed;
  return (
    <article className="card stack" aria-label={`Unknown outcome of ${call.tool}`}>
      <Link to="/calls/$id" params={{ id: call.id }} className="name start">
        {call.tool}
      </Link>
      <Facts
        of={{
          Sent: formatDateTime(call.created_at),
          Agent: call.agent,
          User: call.user,
          Cause: capitalise(call.error?.message.replace(/^.*Cause: /s, "") ?? ""),
        }}
      />
      <Code label="Input" text={prettyJson(call.arguments ?? {})} />
      <Resolution call={call} />
    </article>
  );
}
