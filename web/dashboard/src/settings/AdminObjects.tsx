import type { UseQueryResult } from "@tanstack/react-query";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { useCan } from "../access/session";
import { api, named, unchanged } from "../api/client";
import { FormDialog } from "../form/Form";
import type { Lens } from "../form/lens";
import { useForm } from "../form/useForm";
import { CreateButton, DeleteButton, OpenButton } from "../ui/actions";
import { Section } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { type Column, Table } from "../ui/Table";

type Named = { name: string; version?: number };

interface Props<T extends Named> {
  kind: "groups" | "channels" | "sso_providers";
  title: string;
  noun: string;
  description: string;
  icon: LucideIcon;
  /** What happens while there is none, and once one is deleted. */
  without: string;
  deleted: string;
  query: UseQueryResult<T[]>;
  columns: Column<T>[];
  blank: T;
  fields(object: Lens<T>, stored?: T): ReactNode;
}

/** The list and the dialog of a kind of object that only admins change. */
export function AdminObjects<T extends Named>(props: Props<T>) {
  const { kind, title, noun, description, icon, without, deleted, query, columns } = props;
  const isAdmin = useCan("admin");
  return (
    <Section
      plain
      title={title}
      description={description}
      actions={
        <CreateButton label={`Add ${noun}`} scope="admin">
          {(close) => <Editor {...props} onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={icon} title={`No ${noun}s yet`}>
            {without}
          </Empty>
        }
      >
        {(objects) => (
          <Table
            label={title}
            rows={objects}
            rowKey={({ name }) => name}
            columns={[
              { title: "Name", cell: ({ name }) => <span className="name">{name}</span> },
              ...columns,
              isAdmin && {
                title: "Actions",
                kind: "actions",
                cell: (object) => (
                  <div className="row">
                    <OpenButton label="Edit">
                      {(close) => <Editor {...props} stored={object} onClose={close} />}
                    </OpenButton>
                    <DeleteButton
                      verb="Delete"
                      what={object.name}
                      onConfirm={() => api.DELETE(`${pathOf(kind)}/{name}`, named(object.name))}
                    >
                      {deleted}
                    </DeleteButton>
                  </div>
                ),
              },
            ]}
          />
        )}
      </LoadedList>
    </Section>
  );
}

/** Every kind has the same routes, so those of the groups stand for all in the types. */
const pathOf = (kind: string) => `/api/v1/${kind}` as "/api/v1/groups";

function Editor<T extends Named>({
  kind,
  noun,
  blank,
  fields,
  stored,
  onClose,
}: Props<T> & { stored?: T; onClose(): void }) {
  const form = useForm<T, void>(stored ?? blank, async (object) => {
    const body: Named = object;
    await (stored
      ? api.PUT(`${pathOf(kind)}/{name}`, { ...unchanged({ ...body, name: stored.name }), body })
      : api.POST(pathOf(kind), { body }));
    onClose();
  });
  return (
    <FormDialog title={`${stored ? "Edit" : "Add"} ${noun}`} form={form} action="Save" onClose={onClose}>
      {fields(form.fields, stored)}
    </FormDialog>
  );
}
