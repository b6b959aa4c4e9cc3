import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { Session } from "../api/types";
import { Dialog } from "../ui/Dialog";
import { Loaded } from "../ui/states";
import { Doorway } from "./Doorway";
import { SignIn } from "./SignIn";
import { SessionContext, sessionQuery } from "./session";

/** Shows its children to a member. When a session ends, they are hidden, with whatever was typed, until that member is back. */
export function Gate({ children }: { children: ReactNode }) {
  const query = useQuery(sessionQuery);
  const [session, setSession] = useState<Session>();
  if (query.data?.account && query.data !== session) setSession(query.data);

  if (!session) {
    return (
      <Doorway title={query.data ? "Sign in" : "Toolcrib"}>
        <Loaded query={query}>{() => <SignIn />}</Loaded>
      </Doorway>
    );
  }
  return (
    <SessionContext value={session} key={`${session.account?.id} ${session.organisation}`}>
      {children}
      {!query.data?.account && (
        <Dialog title="Your session has ended" bare onClose={() => location.reload()}>
          <div className="signed-out">
            <SignIn email={session.account?.email} />
          </div>
        </Dialog>
      )}
    </SessionContext>
  );
}
