import { queryOptions } from "@tanstack/react-query";
import { createContext, use } from "react";
import { api, body } from "../api/client";
import { currentOrganisation, setOrganisation } from "../api/organisation";
import type { Scope, Session } from "../api/types";

const readSession = () => body(api.GET("/api/v1/session"));

export const sessionQuery = queryOptions({
  queryKey: ["session"],
  async queryFn() {
    let session = await readSession();
    const remembered = currentOrganisation();
    // The remembered organisation may be one that this account is not in.
    if (!session.account && remembered) {
      setOrganisation(undefined);
      session = await readSession().finally(() => setOrganisation(remembered));
    }
    if (session.account && session.organisation !== remembered) setOrganisation(session.organisation);
    return session;
  },
});

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("useSession is for the pages behind the sign-in");
  return session;
}

export const useCan = (scope: Scope) => useSession().scopes.includes(scope);
