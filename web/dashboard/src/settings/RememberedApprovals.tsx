import { ShieldCheck } from "lucide-react";
import { useSession } from "../access/session";
import { api, identified } from "../api/client";
import { usePages } from "../api/queries";
import { UserName } from "../operate/UserName";
import { DeleteButton } from "../ui/actions";
import { Section } from "../ui/Page";
import { Empty, LoadedPages } from "../ui/states";
import { Table } from "../ui/Table";
import { Time } from "../ui/Time";

export function RememberedApprovals() {
  const canRevoke = useSession().scopes.some((scope) => scope === "write" || scope === "approve");
  const query = usePages(["remembered"], (query) => api.GET("/api/v1/remembered_approvals", { params: { query } }));
  return (
    <Section
      plain
      title="Remembered approvals"
      description="Tools that a user chose to always allow. Each lapses when its tool changes."
    >
      <LoadedPages
        query={query}
        empty={
          <Empty icon={ShieldCheck} title="Nothing is remembered">
            A user can always allow a tool that has Remember approval on.
          </Empty>
        }
      >
        {(remembered) => (
          <Table
            label="Remembered approvals"
            rows={remembered}
            rowKey={({ id }) => id}
            columns={[
              { title: "User", cell: (allowed) => <UserName of={allowed} /> },
              {
                title: "Tool",
                kind: "fill",
                cell: ({ tool, tool_version }) => (
                  <>
                    <span className="name">{tool}</span> <span className="muted">version {tool_version}</span>
                  </>
                ),
              },
              { title: "Since", kind: "number", minor: true, cell: ({ created_at }) => <Time at={created_at} /> },
              canRevoke && {
                title: "Actions",
                kind: "actions",
                cell: ({ id, user, tool }) => (
                  <DeleteButton
                    verb="Revoke"
                    what={`${tool} for ${user}`}
                    onConfirm={() => api.DELETE("/api/v1/remembered_approvals/{id}", identified(id))}
                  >
                    The user is asked again at the next call.
                  </DeleteButton>
                ),
              },
            ]}
          />
        )}
      </LoadedPages>
    </Section>
  );
}
