import { useMutation, useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { useState } from "react";
import { useCan, useSession } from "../access/session";
import { api, body, identified } from "../api/client";
import { membersQuery } from "../api/queries";
import type { Role, Schemas } from "../api/types";
import { Confirm } from "../form/Confirm";
import { FormDialog } from "../form/Form";
import { useForm } from "../form/useForm";
import { CreateButton, DeleteButton } from "../ui/actions";
import { IconButton } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { Filter } from "../ui/filters";
import { Section } from "../ui/Page";
import { ErrorNotice, Loaded } from "../ui/states";
import { None, Table } from "../ui/Table";
import { toast } from "../ui/toast";
import { Invitations, Invite, roles, useJoinLink } from "./Invitations";
import { ShownOnce } from "./ShownOnce";

export function Members() {
  const isAdmin = useCan("admin");
  const { operator, account } = useSession();
  const [ownRole, setOwnRole] = useState<Role>();
  const query = useQuery(membersQuery);
  const setRole = useMutation({
    mutationFn: ({ id, role }: { id: string; role: Role }) =>
      api.PUT("/api/v1/members/{id}", { ...identified(id), body: { role } }),
    onSuccess: () => toast("Role changed"),
  });
  return (
    <div className="stack loose">
      <Section
        plain
        title="Members"
        description="The people who can sign in to this organisation."
        actions={
          <CreateButton label="Invite" scope="admin">
            {(close) => <Invite onClose={close} />}
          </CreateButton>
        }
      >
        <ErrorNotice error={setRole.error} />
        <Loaded query={query}>
          {(members) => (
            <Table
              label="Members"
              rows={members}
              rowKey={({ id }) => id}
              columns={[
                {
                  title: "Member",
                  kind: "fill",
                  cell: ({ name, email }) => (
                    <div className="lines">
                      <span className="strong truncate">{name || email}</span>
                      {name && <span className="muted truncate">{email}</span>}
                    </div>
                  ),
                },
                { title: "Groups", minor: true, cell: ({ groups }) => groups?.join(", ") ?? <None /> },
                {
                  title: "Role",
                  cell: ({ id, email, role }) =>
                    isAdmin ? (
                      <Filter
                        label={`Role of ${email}`}
                        options={roles}
                        value={role}
                        onChange={(role) =>
                          role && (id === account?.id ? setOwnRole(role) : setRole.mutate({ id, role }))
                        }
                      />
                    ) : (
                      roles[role]
                    ),
                },
                isAdmin && {
                  title: "Actions",
                  kind: "actions",
                  cell: ({ id, email }) => (
                    <div className="row tight">
                      {operator && (
                        <Opener
                          button={(open) => (
                            <IconButton icon={KeyRound} label={`Reset the password of ${email}`} onClick={open} />
                          )}
                        >
                          {(close) => <ResetPassword email={email} onClose={close} />}
                        </Opener>
                      )}
                      <DeleteButton
                        verb="Remove"
                        what={email}
                        onConfirm={() => api.DELETE("/api/v1/members/{id}", identified(id))}
                      >
                        Their sessions and tokens end at once, and only an invitation lets them back.
                      </DeleteButton>
                    </div>
                  ),
                },
              ]}
            />
          )}
        </Loaded>
      </Section>
      {isAdmin && <Invitations />}
      {ownRole && account && (
        <Confirm
          title="Change your own role?"
          action="Change my role"
          onConfirm={() => api.PUT("/api/v1/members/{id}", { ...identified(account.id), body: { role: ownRole } })}
          onClose={() => setOwnRole(undefined)}
        >
          <p>Your role becomes {roles[ownRole]}, and only another owner can change it back.</p>
        </Confirm>
      )}
    </div>
  );
}

function ResetPassword({ email, onClose }: Schemas["Addressee"] & { onClose(): void }) {
  const form = useForm({ email }, (addressee) => body(api.POST("/api/v1/password_resets", { body: addressee })));
  const link = useJoinLink(form.result);
  if (link)
    return (
      <ShownOnce title="Reset link" secret={link} onClose={onClose}>
        {form.result?.emailed ? "This link is on its way by email to" : "Send this link to"} {email}.
      </ShownOnce>
    );
  return (
    <FormDialog title="Reset password" form={form} action="Create link" onClose={onClose}>
      <p>This makes a one-time link with which {email} chooses a new password.</p>
    </FormDialog>
  );
}
