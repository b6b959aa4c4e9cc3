import { useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { cache } from "../../api/cache";
import { ApiError, api } from "../../api/client";
import type { Auth, Schemas, Tool } from "../../api/types";
import { AuthFields } from "../../connections/AuthFields";
import { EndUserSwitch } from "../../connections/ConnectionPicker";
import { ConnectButton } from "../../connections/connecting";
import { connectionsQuery, isUsable, originOf } from "../../connections/connections";
import { Check, Group, Radios } from "../../form/choices";
import { FormDialog } from "../../form/Form";
import { TextField } from "../../form/inputs";
import type { Lens } from "../../form/lens";
import { useForm } from "../../form/useForm";
import { freeName } from "../../lib/format";
import { credentialTypes } from "../../tools/vocabulary";
import { Disclosure } from "../../ui/Disclosure";
import { StatusPill } from "../../ui/Pill";
import { Loaded } from "../../ui/states";
import type { Picked, StepProps } from "./Step";

interface Answers {
  base_url?: string;
  /** The tool's auth. */
  use?: Auth;
  creating?: boolean;
  /** The name and auth of a new connection. */
  name?: string;
  auth?: Auth;
}

export function ConnectionStep({ picked, onNext, ...step }: StepProps & { picked: Picked; onNext(tool: Tool): void }) {
  const { tool, connector } = picked;
  const query = useQuery(connectionsQuery);
  const group = useId();
  const app = connector?.name ?? tool.toolbox;
  const taken = query.data?.map(({ connection }) => connection.name) ?? [];
  const suggested = freeName(app ?? "connection", taken);

  const form = useForm<Answers, void>(
    { base_url: tool.connector?.base_url, use: tool.auth, auth: connector?.sign_in[0]?.auth ?? { type: "bearer" } },
    async ({ base_url, use, name = suggested, auth = {} }) => {
      if (!origin)
        throw new ApiError(0, "the base URL is not valid", [{ field: "base_url", message: "must be a URL" }]);
      const proceed = (name?: string) =>
        onNext({ ...tool, connector: tool.connector && { ...tool.connector, base_url }, auth: { ...use, name } });
      if (chosen) return proceed(chosen.connection.name);
      await api.POST("/api/v1/connections", { body: { name, app, hosts: [origin], auth } });
      const made = (await cache.fetchQuery(connectionsQuery)).find(({ connection }) => connection.name === name);
      if (made && isUsable(made, use?.end_user)) proceed(name);
      else choose(name);
    },
  );
  const { fields } = form;
  const { base_url, use, creating } = form.value as Answers;
  const origin = originOf(base_url ?? connector?.base_url ?? tool.http?.url ?? "");
  const fitting =
    query.data?.filter(({ connection }) => connection.hosts.some((host) => originOf(host) === origin)) ?? [];
  const chosen = creating ? undefined : (fitting.find(({ connection }) => connection.name === use?.name) ?? fitting[0]);
  const waiting = chosen && !isUsable(chosen, use?.end_user);

  function choose(name?: string) {
    fields.at("creating").set(!name);
    fields.at("use").at("name").set(name);
  }

  return (
    <FormDialog
      {...step}
      title="Connection"
      size="drawer"
      form={form}
      action="Continue"
      disabled={!query.data || waiting}
    >
      <p className="muted">{picked.trail}</p>
      {connector && <BaseUrl connector={connector} bind={fields.at("base_url")} />}
      <Loaded query={query}>
        {() =>
          fitting.length > 0 && (
            <Group label="Connect with">
              {fitting.map((standing) => (
                <div key={standing.connection.name} className="row wrap">
                  <Check
                    kind="radio"
                    name={group}
                    label={standing.connection.name}
                    checked={standing === chosen}
                    onChange={() => choose(standing.connection.name)}
                  />
                  <StatusPill status={standing.status} />
                  {standing.status !== "active" && <ConnectButton standing={standing} />}
                </div>
              ))}
              <Check kind="radio" name={group} label="A new connection" checked={!chosen} onChange={() => choose()} />
            </Group>
          )
        }
      </Loaded>
      {query.data && !chosen && (
        <>
          <TextField bind={fields.at("name")} label="Connection name" code placeholder={suggested} />
          <SignIn ways={connector?.sign_in} auth={fields.at("auth")} />
        </>
      )}
      <EndUserSwitch auth={fields.at("use")} />
      {waiting && (
        <p className="hint" role="status">
          {use?.end_user
            ? "End users cannot connect to this one, as it uses client credentials."
            : chosen.connection.auth.authorize_url
              ? "Connect it to continue."
              : "It has no working secret. Give it one on the Connections page."}
        </p>
      )}
    </FormDialog>
  );
}

function BaseUrl({ connector, bind }: { connector: Schemas["Connector"]; bind: Lens<string> }) {
  const field = (
    <TextField
      bind={bind}
      label="Base URL"
      code
      required={!connector.base_url}
      placeholder={connector.base_url ?? connector.base_url_example}
      hint={`Where your ${connector.title} has its API.`}
    />
  );
  if (!connector.base_url) return field;
  return (
    <Disclosure title="Use another address" needed={Boolean(bind.value)}>
      {field}
    </Disclosure>
  );
}

function SignIn({ ways, auth }: { ways?: Schemas["SignIn"][]; auth: Lens<Auth> }) {
  const [title, setTitle] = useState(ways?.[0]?.title ?? "");
  if (!ways) return <AuthFields auth={auth} types={credentialTypes} signsIn />;
  function choose(wanted: string) {
    setTitle(wanted);
    auth.set(ways?.find((way) => way.title === wanted)?.auth);
  }
  return (
    <>
      <Radios
        label="Sign in with"
        options={ways.map((way) => way.title)}
        hints={Object.fromEntries(ways.map((way) => [way.title, way.help]))}
        value={title}
        onChange={choose}
      />
      <AuthFields auth={auth} signsIn />
    </>
  );
}
