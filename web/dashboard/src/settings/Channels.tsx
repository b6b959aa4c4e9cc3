import { useQuery } from "@tanstack/react-query";
import { Send } from "lucide-react";
import { useState } from "react";
import { useSession } from "../access/session";
import { api } from "../api/client";
import { everything, groupsQuery, useNames } from "../api/queries";
import type { Schemas } from "../api/types";
import { Radios, SelectField } from "../form/choices";
import { SecretField, TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { Code } from "../ui/Code";
import { AdminObjects } from "./AdminObjects";
import { Deliveries } from "./Deliveries";

type Channel = Schemas["Channel"];

export function Channels() {
  const query = useQuery({
    queryKey: ["channels"],
    queryFn: () => everything((query) => api.GET("/api/v1/channels", { params: { query } })),
  });
  return (
    <div className="stack loose">
      <AdminObjects<Channel>
        kind="channels"
        title="Channels"
        noun="channel"
        description="Staff are told of their approvals in Slack and by email. Email also carries invitations and password links."
        icon={Send}
        without="Until there is one, staff see approvals only here."
        deleted="It is sent no more messages, and the buttons of its earlier ones stop working."
        query={query}
        columns={[
          {
            title: "Sends to",
            kind: "fill",
            cell: ({ slack, email }) => (slack ? `Slack, ${slack.channel}` : `Email, through ${email?.smtp_url}`),
          },
          { title: "Group", minor: true, cell: ({ group }) => group ?? "All others" },
        ]}
        blank={{ name: "", slack: { channel: "" } }}
        fields={(channel, stored) => <Fields channel={channel} stored={stored} />}
      />
      {Boolean(query.data?.length) && <Deliveries />}
    </div>
  );
}

function Fields({ channel, stored }: { channel: Lens<Channel>; stored?: Channel }) {
  const { public_url } = useSession();
  const [slack, email] = [channel.at("slack"), channel.at("email")];
  const [way, setWay] = useState<"slack" | "email">(stored?.email ? "email" : "slack");
  function choose(next: typeof way) {
    setWay(next);
    slack.set(next === "slack" ? (stored?.slack ?? { channel: "" }) : undefined);
    email.set(next === "email" ? (stored?.email ?? { smtp_url: "", from: "" }) : undefined);
  }
  return (
    <>
      <div className="columns">
        <TextField bind={channel.at("name")} label="Name" code placeholder="finance_desk" />
        <SelectField
          bind={channel.at("group")}
          label="Approvals of"
          unset="All that no other channel gets"
          options={useNames(groupsQuery)}
        />
      </div>
      <Radios label="Send by" options={{ slack: "Slack", email: "Email" }} value={way} onChange={choose} />
      {way === "slack" ? (
        <>
          <SecretField
            bind={slack.at("token")}
            stored={Boolean(stored?.slack)}
            label="Bot token"
            hint="With the scopes chat:write, users:read and users:read.email."
          />
          <SecretField bind={slack.at("signing_secret")} stored={Boolean(stored?.slack)} label="Signing secret" />
          <TextField
            bind={slack.at("channel")}
            label="Channel ID"
            code
            placeholder="C0123456789"
            hint="Invite the bot to it."
          />
          <Code label="Request URL for the app's interactivity" text={`${public_url}/slack/actions`} />
        </>
      ) : (
        <>
          <TextField
            bind={email.at("smtp_url")}
            label="Mail server"
            code
            placeholder="smtps://smtp.example.com"
            hint="smtps:// for TLS, or smtp:// for STARTTLS."
          />
          <div className="columns">
            <TextField bind={email.at("username")} label="Username" />
            <SecretField bind={email.at("password")} stored={Boolean(stored?.email?.username)} label="Password" />
          </div>
          <TextField bind={email.at("from")} label="From" placeholder="Toolcrib <toolcrib@example.com>" />
        </>
      )}
    </>
  );
}
