import { useEffect } from "react";
import { askedOrganisation, setOrganisation } from "../api/organisation";
import { capitalise } from "../lib/format";
import { Loaded, Notice } from "../ui/states";
import { Doorway } from "./Doorway";
import { useWaysIn } from "./SignIn";
import { returnAddress } from "./sso";

/** Where the browser arrives from a provider. */
export function SignedInPage() {
  const failed = new URLSearchParams(location.search).has("failed");
  useEffect(() => {
    if (failed) return;
    setOrganisation(askedOrganisation);
    location.replace(returnAddress());
  }, [failed]);
  return failed && <Failure />;
}

const Failure = () => (
  <Doorway title="You are not signed in">
    <Loaded query={useWaysIn()}>
      {({ problem = "the sign-in did not finish" }) => <Notice tone="red">{capitalise(problem)}.</Notice>}
    </Loaded>
    <a href={returnAddress()}>Go back and try again</a>
  </Doorway>
);
