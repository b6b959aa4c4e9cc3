import { useMutation } from "@tanstack/react-query";
import { api, body, named } from "../api/client";
import type { Schemas } from "../api/types";
import { CodeEntry, usePopup } from "../connections/connecting";
import { DeleteButton } from "../ui/actions";
import { Button } from "../ui/Button";
import { Section } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { ErrorNotice } from "../ui/states";

export const OwnAccounts = ({ accounts }: { accounts: Schemas["OwnAccount"][] }) => (
  <Section title="Connected accounts" description="Some tools act with your own account at these services.">
    {accounts.map((account) => (
      <Account key={account.connection} {...account} />
    ))}
  </Section>
);

function Account({ connection, connected }: Schemas["OwnAccount"]) {
  const confirming = useMutation({
    mutationFn: (code: string) => api.POST("/api/v1/me/connections/confirm", { body: { code } }),
  });
  const opening = usePopup(confirming.mutate);
  const link = async () =>
    (await body(api.POST("/api/v1/me/connections/{name}/link", { ...named(connection), body: {} }))).url;
  return (
    <>
      <div className="row">
        <span className="name grow truncate">{connection}</span>
        {connected ? (
          <>
            <Pill tone="green">Connected</Pill>
            <DeleteButton
              verb="Disconnect"
              what={connection}
              onConfirm={() => api.DELETE("/api/v1/me/connections/{name}", named(connection)).then(opening.reset)}
            >
              Toolcrib forgets your credentials for it.
            </DeleteButton>
          </>
        ) : (
          <Button small busy={opening.isPending} onClick={() => opening.mutate(link)}>
            Connect
          </Button>
        )}
      </div>
      {opening.isSuccess && !connected && <CodeEntry busy={confirming.isPending} onConfirm={confirming.mutate} />}
      <ErrorNotice error={opening.error ?? confirming.error} />
    </>
  );
}
