import { useQuery } from "@tanstack/react-query";
import { useSession } from "../access/session";
import { api, body } from "../api/client";
import { enterOrganisation } from "../api/organisation";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { CreateButton } from "../ui/actions";
import { Button } from "../ui/Button";
import { Section } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { Loaded } from "../ui/states";
import { None, PagedTable } from "../ui/Table";
import { roles } from "./Invitations";
import { ShownOnce } from "./ShownOnce";

export function Organisations() {
  const { memberships, organisation } = useSession();
  const query = useQuery({
    queryKey: ["organisations"],
    queryFn: async () => (await body(api.GET("/api/v1/organisations"))).items,
  });
  return (
    <Section
      plain
      title="Organisations"
      description="Each has its own tools, agents, members and records, and sees nothing of the others."
      actions={
        <CreateButton label="New organisation" scope="admin">
          {(close) => <NewOrganisation onClose={close} />}
        </CreateButton>
      }
    >
      <Loaded query={query}>
        {(organisations) => (
          <PagedTable
            label="Organisations"
            rows={organisations.map(({ name }) => ({
              name,
              role: memberships.find((member) => member.organisation === name)?.role,
            }))}
            rowKey={({ name }) => name}
            columns={[
              { title: "Organisation", kind: "fill", cell: ({ name }) => <span className="name">{name}</span> },
              { title: "Your role", cell: ({ role }) => (role ? roles[role] : <None />) },
              {
                title: "Actions",
                kind: "actions",
                cell: ({ name, role }) =>
                  name === organisation ? (
                    <Pill>Current</Pill>
                  ) : (
                    role && (
                      <Button small onClick={() => enterOrganisation(name)}>
                        Switch
                      </Button>
                    )
                  ),
              },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}

function NewOrganisation({ onClose }: { onClose(): void }) {
  const form = useForm({ name: "" }, (organisation) => body(api.POST("/api/v1/organisations", { body: organisation })));
  if (form.result)
    return (
      <ShownOnce title="API key" secret={form.result.key} onClose={onClose}>
        This key has every scope in {form.result.name}.
      </ShownOnce>
    );
  return (
    <FormDialog title="New organisation" form={form} action="Create organisation" onClose={onClose}>
      <TextField bind={form.fields.at("name")} label="Name" code placeholder="staging" />
    </FormDialog>
  );
}
