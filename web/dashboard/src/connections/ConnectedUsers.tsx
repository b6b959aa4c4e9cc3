import { Users } from "lucide-react";
import { useCan } from "../access/session";
import { api } from "../api/client";
import { usePages } from "../api/queries";
import { DeleteButton } from "../ui/actions";
import { Dialog } from "../ui/Dialog";
import { StatusPill } from "../ui/Pill";
import { Empty, LoadedPages } from "../ui/states";
import { Table } from "../ui/Table";
import { Time } from "../ui/Time";

export function ConnectedUsers({ name, onClose }: { name: string; onClose(): void }) {
  const canWrite = useCan("write");
  const query = usePages(["connected users", name], (query) =>
    api.GET("/api/v1/connections/{name}/users", { params: { path: { name }, query } }),
  );
  const revoke = (user: string, user_pool?: string) =>
    api.DELETE("/api/v1/connections/{name}/users/{user}", { params: { path: { name, user }, query: { user_pool } } });
  return (
    <Dialog title={`Users of ${name}`} size="wide" onClose={onClose}>
      <LoadedPages
        query={query}
        empty={
          <Empty icon={Users} title="Nobody has connected yet">
            Users are asked to when a tool needs their own account.
          </Empty>
        }
      >
        {(users) => (
          <Table
            label="Connected users"
            rows={users}
            rowKey={({ user, user_pool }) => `${user_pool} ${user}`}
            columns={[
              { title: "User", kind: "fill", cell: ({ user }) => <span className="name">{user}</span> },
              users.some(({ user_pool }) => user_pool) && {
                title: "Pool",
                cell: ({ user_pool }) => user_pool ?? "default",
              },
              { title: "Status", cell: ({ status }) => <StatusPill status={status} /> },
              { title: "Connected", minor: true, cell: ({ connected_at }) => <Time at={connected_at} /> },
              canWrite && {
                title: "Actions",
                kind: "actions",
                cell: ({ user, user_pool }) => (
                  <DeleteButton verb="Revoke" what={user} onConfirm={() => revoke(user, user_pool)}>
                    Their credentials are forgotten here. At the provider they stay valid until revoked there too.
                  </DeleteButton>
                ),
              },
            ]}
          />
        )}
      </LoadedPages>
    </Dialog>
  );
}
