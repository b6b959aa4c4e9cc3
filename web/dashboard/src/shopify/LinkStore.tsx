import { useMutation, useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Boxes, ShoppingBag } from "lucide-react";
import { useState } from "react";
import { useCan } from "../access/session";
import { attachTools } from "../agents/agents";
import { api, body, named } from "../api/client";
import type { Connection, Schemas } from "../api/types";
import { CallbackAddress } from "../connections/AuthFields";
import { ConnectButton } from "../connections/connecting";
import { connectionsQuery } from "../connections/connections";
import { Radios } from "../form/choices";
import { FormDialog } from "../form/Form";
import { SecretField, TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { capitalise, plural } from "../lib/format";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Dialog, Opener } from "../ui/Dialog";
import { StatusPill } from "../ui/Pill";
import { toast } from "../ui/toast";
import { shopifyQuery } from "./stores";

const ways = { client: "Client ID and secret", oauth: "OAuth", token: "Existing token" };

const hints = {
  client: "The app and the store are in one Shopify organisation.",
  oauth: "The store is someone else's, and its merchant signs in.",
  token: "You have an Admin API token.",
};

interface LinkProps {
  /** Gets the tools, if all the store's actions are added. */
  agent?: string;
  onLinked?(store: Connection): void;
}

export function LinkStoreButton(props: LinkProps) {
  return (
    useCan("write") && (
      <Opener
        button={(open) => (
          <Button icon={ShoppingBag} onClick={open}>
            Link a Shopify store
          </Button>
        )}
      >
        {(close) => <LinkStore {...props} onClose={close} />}
      </Opener>
    )
  );
}

function LinkStore({ agent, onLinked, onClose }: LinkProps & { onClose(): void }) {
  const scopes = useQuery(shopifyQuery).data?.scopes;
  const [way, setWay] = useState<keyof typeof ways>("client");
  const form = useForm(
    { store: "" } as Schemas["ShopifyLink"],
    async ({ name, store = "", token, client_id, client_secret }) => {
      const credentials = way === "token" ? { token } : { client_id, client_secret, oauth: way === "oauth" };
      const { connection } = await body(api.POST("/api/v1/shopify/stores", { body: { name, store, ...credentials } }));
      onLinked?.(await body(api.GET("/api/v1/connections/{name}", named(connection))));
      return connection;
    },
  );
  const { fields, result } = form;
  if (result) return <Linked store={result} agent={agent} onClose={onClose} />;
  return (
    <FormDialog title="Link a Shopify store" size="drawer" form={form} action="Link store" onClose={onClose}>
      <div className="columns">
        <TextField bind={fields.at("store")} label="Store" code required placeholder="acme.myshopify.com" />
        <TextField bind={fields.at("name")} label="Connection name" code placeholder="shopify" />
      </div>
      <Radios label="Link with" options={ways} hints={hints} value={way} onChange={setWay} />
      {way === "token" ? (
        <SecretField bind={fields.at("token")} label="Admin API token" stored={false} />
      ) : (
        <div className="columns">
          <TextField bind={fields.at("client_id")} label="Client ID" code />
          <SecretField bind={fields.at("client_secret")} label="Client secret" stored={false} />
        </div>
      )}
      {scopes && <Code label="Scopes for the app" text={scopes.join(",")} />}
      <p className="hint">To look up orders, the app also needs access to customers' email addresses.</p>
      {way === "oauth" && <CallbackAddress />}
    </FormDialog>
  );
}

function Linked({ store, agent, onClose }: { store: string; agent?: string; onClose(): void }) {
  const standing = useQuery(connectionsQuery).data?.find(({ connection }) => connection.name === store);
  const footer = (
    <>
      <Button onClick={onClose}>Done</Button>
      <AddActionsButton store={store} agent={agent} label="Add all actions as a toolbox" variant="primary" />
    </>
  );
  return (
    <Dialog title="The store is saved" onClose={onClose} footer={footer}>
      {standing && (
        <div className="row wrap">
          <span className="grow name truncate">{store}</span>
          <StatusPill status={standing.status} />
          <ConnectButton standing={standing} />
        </div>
      )}
      <p className="muted">
        Its actions find products, read policies, look up orders and fill the shopper's cart. The first call shows
        whether Shopify takes the credentials.
      </p>
    </Dialog>
  );
}

interface AddProps {
  store: string;
  agent?: string;
  label: string;
  small?: boolean;
  variant?: "primary";
}

export function AddActionsButton({ store, agent, label, ...look }: AddProps) {
  const navigate = useNavigate();
  const adding = useMutation({
    async mutationFn() {
      const { toolbox, tools } = await body(
        api.POST("/api/v1/shopify/stores/{name}/toolbox", { ...named(store), body: {} }),
      );
      if (agent) await attachTools(agent, tools);
      toast(`${agent ?? toolbox} has the store's ${plural(tools.length, "action")}`);
      await navigate({ to: "/toolboxes/$name", params: { name: toolbox }, ignoreBlocker: true });
    },
  });
  return (
    <>
      {adding.error && (
        <span className="field-error" role="alert">
          {capitalise(adding.error.message)}
        </span>
      )}
      <Button {...look} icon={look.small ? undefined : Boxes} busy={adding.isPending} onClick={() => adding.mutate()}>
        {label}
      </Button>
    </>
  );
}
