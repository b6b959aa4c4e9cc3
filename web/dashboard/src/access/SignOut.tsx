import { useMutation } from "@tanstack/react-query";
import { LogOut } from "lucide-react";
import { api } from "../api/client";
import { IconButton } from "../ui/Button";
import { toast } from "../ui/toast";
import { forgetMember, useSession } from "./session";

/** Signs out, and leads to `next`. */
export function SignOut({ next = "/" }: { next?: string }) {
  const signOut = useMutation({
    // It stays pending while the page reloads, as a success would have every query read again.
    async mutationFn() {
      await api.DELETE("/api/v1/session");
      forgetMember();
      await new Promise(() => location.assign(next));
    },
    onError: (error) => toast(error.message),
  });
  return <IconButton icon={LogOut} label="Sign out" onClick={() => signOut.mutate()} />;
}

/** Says who is about to answer, and lets someone else. */
export const SignedInAs = () => (
  <p className="row centred hint">
    Signed in as {useSession().account?.email}
    <SignOut next={location.href} />
  </p>
);
