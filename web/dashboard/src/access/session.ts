import { queryOptions } from "@tanstack/react-query";
import { createContext, use } from "react";
import { cache } from "../api/cache";
import { api, body } from "../api/client";
import { askedOrganisation, currentOrganisation, setOrganisation } from "../api/organisation";
import type { MemberScope, Scope, Session } from "../api/types";
import { toast } from "../ui/toast";

const memberKey = "toolcrib.member";

/** Empties the browser's storage of all that is one member's, such as the visitor in an app's preview. */
export function forgetMember() {
  sessionStorage.clear();
  for (const key of Object.keys(localStorage))
    if (key.startsWith("toolcrib:") || key === memberKey) localStorage.removeItem(key);
}

/** For whom this tab has read what it holds. */
let reader: string | undefined;

/** Leaves nothing that was read for one member, or in one organisation, to be shown to the next. */
function admit({ account, organisation }: Session) {
  if (!account) return;
  const now = `${account.id} ${organisation}`;
  if (reader && reader !== now) {
    cache.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== "session" });
    cache.getMutationCache().clear();
    toast("");
  }
  reader = now;
  if (sessionStorage.getItem(memberKey) !== now) sessionStorage.clear();
  if (localStorage.getItem(memberKey) !== account.id) forgetMember();
  localStorage.setItem(memberKey, account.id);
  sessionStorage.setItem(memberKey, now);
}

/** Tabs share one cookie, so each must notice when another signs out or in. */
export function watchSession() {
  addEventListener("storage", ({ key }) => key === memberKey && cache.invalidateQueries(sessionQuery));
  // Back must not bring up a page from before a sign-out.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}

export const readSession = () => body(api.GET("/api/v1/session"));

export const sessionQuery = queryOptions({
  queryKey: ["session"],
  async queryFn() {
    let session = await readSession();
    const remembered = currentOrganisation();
    // The remembered organisation may be one that this account is not in.
    if (!session.account && remembered && !askedOrganisation) {
      setOrganisation(undefined);
      session = await readSession().finally(() => setOrganisation(remembered));
    }
    if (session.account && session.organisation !== remembered) setOrganisation(session.organisation);
    admit(session);
    return session;
  },
});

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("useSession is for the pages behind the sign-in");
  return session;
}

export const useCan = (scope: Scope | MemberScope) => useSession().scopes.includes(scope);
