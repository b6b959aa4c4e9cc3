import { useQuery } from "@tanstack/react-query";
import { useCan } from "../access/session";
import { membersQuery } from "../api/queries";

/** A record's user. A member's id says nothing to a reader, so their email address stands for it. */
export function UserName({ of: { user, user_pool } }: { of: { user?: string; user_pool?: string } }) {
  const isMember = user_pool === "members";
  const members = useQuery({ ...membersQuery, enabled: useCan("read") && isMember, staleTime: 60_000 }).data;
  return <span title={user}>{(isMember && members?.find(({ id }) => id === user)?.email) || user}</span>;
}
