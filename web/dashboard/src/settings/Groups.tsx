import { useQuery } from "@tanstack/react-query";
import { Users } from "lucide-react";
import { groupsQuery, membersQuery } from "../api/queries";
import type { Schemas } from "../api/types";
import { lines } from "../form/codecs";
import { ParsedField, TextField } from "../form/inputs";
import { None } from "../ui/Table";
import { AdminObjects } from "./AdminObjects";

export function Groups() {
  const members = useQuery(membersQuery).data ?? [];
  const inGroup = (name: string) => members.filter(({ groups }) => groups?.includes(name)).map(({ email }) => email);
  return (
    <AdminObjects<Schemas["Group"]>
      kind="groups"
      title="Groups"
      noun="group"
      description="Groups decide who reaches an agent or a tool, and who is asked for an approval."
      icon={Users}
      without="Until there is one, every member reaches every agent."
      deleted="This is refused while an agent, a tool or a channel names it."
      query={useQuery(groupsQuery)}
      columns={[
        { title: "Members now", kind: "fill", cell: ({ name }) => inGroup(name).join(", ") || <None /> },
        { title: "Provider's groups", minor: true, cell: (group) => group.provider_groups?.join(", ") ?? <None /> },
      ]}
      blank={{ name: "" }}
      fields={(group) => (
        <>
          <TextField bind={group.at("name")} label="Name" code placeholder="finance" />
          <ParsedField
            bind={group.at("members")}
            codec={lines}
            rows={5}
            label="Members"
            hint="One email address a line. They need not have joined yet."
          />
          <ParsedField
            bind={group.at("provider_groups")}
            codec={lines}
            rows={2}
            label="Provider's groups"
            hint="One a line. Whoever single sign-on puts in one of these is in this group too."
          />
        </>
      )}
    />
  );
}
