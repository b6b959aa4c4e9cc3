import { useSession } from "../access/session";
import { api, body, identified } from "../api/client";
import { usePages } from "../api/queries";
import type { Role, Schemas } from "../api/types";
import { Radios } from "../form/choices";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { DeleteButton } from "../ui/actions";
import { Section } from "../ui/Page";
import { LoadedPages } from "../ui/states";
import { Table } from "../ui/Table";
import { Time } from "../ui/Time";
import { ShownOnce } from "./ShownOnce";

export const roles: Record<Role, string> = {
  member: "Member",
  viewer: "Viewer",
  group_approver: "Group approver",
  approver: "Approver",
  builder: "Builder",
  owner: "Owner",
};

const roleHints: Record<Role, string> = {
  member: "Uses agents, and sees only their own calls.",
  group_approver: "A member who also decides the approvals of their own groups.",
  viewer: "Reads everything, and changes nothing.",
  approver: "Reads, and decides approvals as staff.",
  builder: "Builds and tests tools and agents, but cannot approve as staff.",
  owner: "Does all of that, and manages members and keys.",
};

export function useJoinLink(link: Schemas["NewLink"] | undefined) {
  const { public_url } = useSession();
  return link && `${public_url}/join#${link.token}`;
}

export function Invite({ onClose }: { onClose(): void }) {
  const form = useForm({ email: "", role: "member" as Role }, (invitee) =>
    body(api.POST("/api/v1/invitations", { body: invitee })),
  );
  const link = useJoinLink(form.result);
  if (link)
    return (
      <ShownOnce title="Invitation link" secret={link} onClose={onClose}>
        {form.result?.emailed
          ? "This link is on its way by email to"
          : "No email channel is set up, so pass this link on to"}{" "}
        {form.result?.email}.
      </ShownOnce>
    );
  return (
    <FormDialog title="Invite a member" form={form} action="Create link" onClose={onClose}>
      <TextField bind={form.fields.at("email")} label="Email" type="email" required />
      <Radios
        label="Role"
        options={roles}
        hints={roleHints}
        value={form.value.role}
        onChange={(role) => form.fields.at("role").set(role)}
      />
    </FormDialog>
  );
}

export function Invitations() {
  const query = usePages(["invitations"], (query) => api.GET("/api/v1/invitations", { params: { query } }));
  return (
    <Section plain title="Open invitations">
      <LoadedPages query={query} empty={<p className="muted">There are none.</p>}>
        {(invitations) => (
          <Table
            label="Open invitations"
            rows={invitations}
            rowKey={({ id }) => id}
            columns={[
              { title: "Email", kind: "fill", cell: ({ email }) => email },
              { title: "Role", cell: ({ role }) => role && roles[role] },
              { title: "Expires", kind: "number", minor: true, cell: ({ expires_at }) => <Time at={expires_at} /> },
              {
                title: "Actions",
                kind: "actions",
                cell: ({ id, email }) => (
                  <DeleteButton
                    verb="Revoke"
                    what={`the invitation of ${email}`}
                    onConfirm={() => api.DELETE("/api/v1/invitations/{id}", identified(id))}
                  >
                    Its link stops working.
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
