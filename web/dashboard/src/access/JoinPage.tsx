import { useQuery } from "@tanstack/react-query";
import { Link, useLocation } from "@tanstack/react-router";
import { api, body, hasStatus } from "../api/client";
import { setOrganisation } from "../api/organisation";
import type { Schemas } from "../api/types";
import { Form } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { Button } from "../ui/Button";
import { Loaded, Skeleton } from "../ui/states";
import { Doorway } from "./Doorway";
import { Providers, useWaysIn } from "./SignIn";
import { returnAddress } from "./sso";

type LinkInfo = Schemas["LinkInfo"];

async function redeem(link: LinkInfo, redemption: Schemas["Redemption"]) {
  await api.POST("/api/v1/links/redeem", { body: redemption });
  setOrganisation(link.organisation);
  location.replace(link.purpose === "sso" ? returnAddress() : "/");
}

/** Takes up a one-time link. Its token is in the fragment, which reaches no server's log. */
export function JoinPage() {
  const token = useLocation().hash;
  const query = useQuery({
    queryKey: ["link", token],
    staleTime: "static",
    async queryFn() {
      const link = await body(api.POST("/api/v1/links/inspect", { body: { token } }));
      if (link.purpose === "demo") await redeem(link, { token });
      return link;
    },
  });
  if (hasStatus(query.error, 404)) {
    return (
      <Doorway title="This link no longer works">
        <p>
          It has been used, has expired or was revoked. Ask an owner for a new one, or <Link to="/">sign in</Link>.
        </p>
      </Doorway>
    );
  }
  return (
    <Doorway title={query.data ? titleOf(query.data) : "Toolcrib"}>
      <Loaded query={query}>
        {(link) => {
          if (link.purpose === "demo") return <Skeleton />;
          return link.purpose === "invitation" ? (
            <Invited link={link} token={token} />
          ) : (
            <JoinForm link={link} token={token} />
          );
        }}
      </Loaded>
    </Doorway>
  );
}

const titleOf = (link: LinkInfo) =>
  ({
    setup: "Welcome to Toolcrib",
    invitation: `Join ${link.organisation}`,
    reset: "Choose a new password",
    demo: "Signing you in",
    sso: "Confirm that it is you",
  })[link.purpose];

/** Single sign-on takes up an invitation by its email address. */
function Invited({ link, token }: { link: LinkInfo; token: string }) {
  const ways = useWaysIn(link.organisation);
  if (ways.isPending) return <Skeleton />;
  return (
    <>
      <Providers organisation={link.organisation} />
      {ways.data?.passwords === false ? (
        <p className="muted">Sign in as {link.email}.</p>
      ) : (
        <JoinForm link={link} token={token} />
      )}
    </>
  );
}

function JoinForm({ link, token }: { link: LinkInfo; token: string }) {
  const form = useForm<Schemas["Redemption"], void>({ token }, (redemption) => redeem(link, redemption));
  const setup = link.purpose === "setup";
  const returning = link.purpose !== "reset" && link.has_account;
  const action = link.has_account ? "Continue" : "Create account";
  return (
    <Form
      form={form}
      footer={
        <Button type="submit" variant="primary" busy={form.pending}>
          {action}
        </Button>
      }
    >
      <p className="muted">
        {setup && "Create the owner's account. You can invite others afterwards."}
        {link.purpose === "invitation" && `${link.email} is invited with the role ${link.role}.`}
        {link.purpose === "sso" &&
          `${link.email} has a Toolcrib password. Enter it once, and single sign-on is enough from then on.`}
        {link.purpose === "reset" && `For ${link.email}.`}
      </p>
      {!link.has_account && <TextField bind={form.fields.at("name")} label="Name" autoComplete="name" />}
      {setup && (
        <TextField bind={form.fields.at("email")} label="Email" type="email" autoComplete="username" required />
      )}
      <TextField
        bind={form.fields.at("password")}
        label="Password"
        type="password"
        required
        autoComplete={returning ? "current-password" : "new-password"}
        hint={returning ? "The password of the account that you already have." : "At least 10 characters."}
      />
    </Form>
  );
}
