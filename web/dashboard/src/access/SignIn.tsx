import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../api/client";
import { askedOrganisation, currentOrganisation } from "../api/organisation";
import { Form } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { Button } from "../ui/Button";
import { ErrorNotice, Skeleton } from "../ui/states";
import { readSession } from "./session";
import { beginSso } from "./sso";

export const useWaysIn = (organisation = currentOrganisation()) =>
  useQuery({
    queryKey: ["ways in", organisation],
    queryFn: () => body(api.GET("/api/v1/sso", { params: { query: { organisation } } })),
    staleTime: "static",
  });

export function SignIn({ email = "" }: { email?: string }) {
  const ways = useWaysIn();
  const [insists, setInsists] = useState(false);
  if (ways.isPending) return <Skeleton />;
  return (
    <>
      <Providers />
      {ways.data?.passwords !== false || insists ? (
        <Password email={email} alone={!ways.data?.providers.length} />
      ) : (
        <Button variant="quiet" onClick={() => setInsists(true)}>
          Use a password for another organisation
        </Button>
      )}
      {!email && !ways.data?.providers.length && (
        <p className="hint">
          First time here? Open the link that the server printed when it started, or ask an owner for an invitation.
        </p>
      )}
    </>
  );
}

/** A button for each of an organisation's single sign-on providers. */
export function Providers({ organisation = currentOrganisation() }: { organisation?: string }) {
  const providers = useWaysIn(organisation).data?.providers ?? [];
  const beginning = useMutation({ mutationFn: (provider: string) => beginSso(provider, organisation) });
  return (
    <div className="stack tight">
      {providers.map(({ name, label }) => (
        <Button key={name} variant="primary" busy={beginning.isPending} onClick={() => beginning.mutate(name)}>
          Continue with {label}
        </Button>
      ))}
      <ErrorNotice error={beginning.error} />
    </div>
  );
}

function Password({ email, alone }: { email: string; alone: boolean }) {
  const form = useForm({ email, password: "" }, async (body) => {
    await api.POST("/api/v1/session", { body });
    if (askedOrganisation && !(await readSession()).account)
      throw new Error(`this password does not open the organisation ${askedOrganisation}`);
  });
  return (
    <Form
      form={form}
      footer={
        <Button type="submit" variant={alone ? "primary" : undefined} busy={form.pending}>
          Sign in
        </Button>
      }
    >
      <TextField bind={form.fields.at("email")} label="Email" type="email" autoComplete="username" required />
      <TextField
        bind={form.fields.at("password")}
        label="Password"
        type="password"
        autoComplete="current-password"
        required
      />
    </Form>
  );
}
