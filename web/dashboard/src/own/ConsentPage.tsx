import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Doorway } from "../access/Doorway";
import { Gate } from "../access/Gate";
import { SignedInAs } from "../access/SignOut";
import { useCan } from "../access/session";
import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import { Radios } from "../form/choices";
import { Button } from "../ui/Button";
import { Facts } from "../ui/Page";
import { ErrorNotice, Notice, Skeleton } from "../ui/states";

/** Where a member lets an MCP client use an agent as them. */
export const ConsentPage = () => (
  <Gate>
    <Consent />
  </Gate>
);

function Consent() {
  const [request] = useState(location.search.slice(1));
  const usesAgents = useCan("self");
  const { data, error } = useQuery({
    queryKey: ["consent", request],
    queryFn: () => body(api.POST("/api/v1/consent/inspect", { body: { request } })),
    staleTime: "static",
    enabled: usesAgents,
  });
  return (
    <Doorway title="Connect a client">
      {data ? <Question request={request} question={data} /> : usesAgents && !error && <Skeleton />}
      {!usesAgents && <Notice tone="red">A viewer uses no agents. Ask an owner for another role.</Notice>}
      <ErrorNotice error={error} />
      <SignedInAs />
    </Doorway>
  );
}

function Question({ request, question }: { request: string; question: Schemas["Question"] }) {
  const { client, publisher, destination, local, agents } = question;
  const [agent, setAgent] = useState(agents[0] ?? "");
  const answering = useMutation({
    async mutationFn(agent?: string) {
      location.assign((await body(api.POST("/api/v1/consent", { body: { request, agent } }))).url);
    },
  });
  // An app's own scheme opens the app, and leaves this page where it is.
  if (answering.isSuccess) return <p role="status">You can go back to {client} now.</p>;
  return (
    <>
      <p>
        <bdi className="strong">{client}</bdi> wants to use the tools of{" "}
        {agents.length > 1 ? "an agent" : <span className="name">{agent}</span>} as you, for up to 30 days.
      </p>
      {agents.length > 1 && <Radios label="Agent" options={agents} value={agent} onChange={setAgent} />}
      <Facts
        of={{
          "Published by": publisher,
          "Access goes to": local ? `A program on this device (${destination})` : destination,
        }}
      />
      <Notice tone={local ? undefined : "amber"}>
        A client chooses its own name. Allow this only if you have just started it yourself
        {local ? "" : `, at ${destination}`}.
      </Notice>
      <div className="row end">
        <Button busy={answering.isPending && !answering.variables} onClick={() => answering.mutate(undefined)}>
          Deny
        </Button>
        <Button variant="primary" busy={answering.isPending} onClick={() => answering.mutate(agent)}>
          Allow
        </Button>
      </div>
      <ErrorNotice error={answering.error} />
    </>
  );
}
