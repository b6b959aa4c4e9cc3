import { useMutation, useQuery } from "@tanstack/react-query";
import { Plug } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { cache } from "../api/cache";
import { api, body, named } from "../api/client";
import type { Schemas } from "../api/types";
import { TextControl } from "../form/inputs";
import { asObject } from "../lib/json";
import { Button } from "../ui/Button";
import { ErrorNotice, Notice } from "../ui/states";
import { toast } from "../ui/toast";
import { connectionsQuery, type Standing } from "./connections";

/** Opens a window in which someone signs in, and hears when Toolcrib's own page in it says that they have. */
export function usePopup(onConnected: (code: string) => void) {
  const [opened, setOpened] = useState<{ popup: Window; origin: string }>();
  const hear = useEffectEvent(({ source, origin, data }: MessageEvent) => {
    const { type, code } = asObject(data);
    if (source !== opened?.popup || origin !== opened.origin || type !== "toolcrib:connected") return;
    opened.popup.close();
    onConnected(String(code));
  });
  useEffect(() => {
    const listen = (event: MessageEvent) => hear(event);
    addEventListener("message", listen);
    return () => removeEventListener("message", listen);
  }, []);

  return useMutation({
    async mutationFn(link: () => Promise<string>) {
      // A browser allows a popup only soon after a click, so it opens before its address is known.
      const popup = open("", "_blank", "popup,width=560,height=720");
      if (!popup) throw new Error("the browser blocked the sign-in window; allow popups for this site");
      const url = await link().catch((error) => {
        popup.close();
        throw error;
      });
      setOpened({ popup, origin: new URL(url).origin });
      popup.location.replace(url);
    },
  });
}

/** Signs in to a connection's shared account. Connections that hold a typed secret have no such button. */
export function ConnectButton({ standing: { connection, status, lacksScopes } }: { standing: Standing }) {
  const { name } = connection;
  const opening = usePopup(() => {
    toast(`${name} is connected`);
    void cache.invalidateQueries();
  });
  // A provider's page can cut the popup off from this one, and then no message comes.
  useQuery({
    ...connectionsQuery,
    enabled: opening.isSuccess && (status !== "active" || Boolean(lacksScopes)),
    refetchInterval: 1500,
  });
  if (!connection.auth.authorize_url) return null;
  const link = async () => (await body(api.POST("/api/v1/connections/{name}/link", { ...named(name), body: {} }))).url;
  return (
    <>
      {opening.error && (
        <span className="field-error" role="alert">
          {opening.error.message}
        </span>
      )}
      <Button small busy={opening.isPending} onClick={() => opening.mutate(link)}>
        {status === "active" ? "Reconnect" : "Connect"}
      </Button>
    </>
  );
}

/** Takes the code that the sign-in window shows when it cannot hand it over by itself. */
export function CodeEntry({ busy, onConfirm }: { busy: boolean; onConfirm: (code: string) => void }) {
  const [typed, setTyped] = useState("");
  return (
    <div className="row">
      <div className="grow">
        <TextControl
          label="Code"
          hideLabel
          code
          placeholder="The code, if one is shown"
          text={typed}
          onText={setTyped}
        />
      </div>
      <Button disabled={!typed.trim()} busy={busy} onClick={() => onConfirm(typed)}>
        Confirm
      </Button>
    </div>
  );
}

/** Lets a builder connect the account of the user whom a test acts as. `next` says what follows. */
export function ConnectCard({
  connect,
  call: { user, user_pool },
  next,
}: {
  connect: Schemas["Connect"];
  call: Pick<Schemas["Call"], "user" | "user_pool">;
  next?: string;
}) {
  const confirming = useMutation({
    // The shared account ends without a code, and has nothing to confirm.
    mutationFn: async (code: string) =>
      code &&
      api.POST("/api/v1/connections/confirm", { body: { code, user: user ? { id: user, user_pool } : undefined } }),
  });
  const opening = usePopup(confirming.mutate);
  if (confirming.isSuccess)
    return (
      <Notice tone="green">
        {connect.connection} is connected. {next}
      </Notice>
    );
  return (
    <article className="card stack" aria-label={`Connect ${connect.connection}`}>
      <div className="row wrap">
        <p className="grow">
          This needs {user ? `${user}'s` : "the shared"} <span className="name">{connect.connection}</span> account.
        </p>
        <Button variant="primary" icon={Plug} onClick={() => opening.mutate(async () => connect.url)}>
          Connect
        </Button>
      </div>
      {opening.isSuccess && user && <CodeEntry busy={confirming.isPending} onConfirm={confirming.mutate} />}
      <ErrorNotice error={opening.error ?? confirming.error} />
    </article>
  );
}
