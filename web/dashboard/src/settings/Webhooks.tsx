import { useQuery } from "@tanstack/react-query";
import { Webhook } from "lucide-react";
import { useCan } from "../access/session";
import { api, named, unchanged } from "../api/client";
import { everything } from "../api/queries";
import type { Schemas } from "../api/types";
import { CheckList } from "../form/choices";
import { FormDialog } from "../form/Form";
import { TextField } from "../form/inputs";
import { SigningSecret } from "../form/SigningSecret";
import { useForm } from "../form/useForm";
import { CreateButton, DeleteButton, OpenButton } from "../ui/actions";
import { Section } from "../ui/Page";
import { Empty, LoadedList } from "../ui/states";
import { Table } from "../ui/Table";

type Subscription = Schemas["Subscription"];

const events = {
  "approval.opened": "An approval opens",
  "call.held": "An approved call waits for its caller",
  "call.finished": "A paused call ends",
  "call.outcome_unknown": "A write's outcome is unknown",
};

export function Webhooks() {
  const canWrite = useCan("write");
  const query = useQuery({
    queryKey: ["webhooks"],
    queryFn: () => everything((query) => api.GET("/api/v1/webhooks", { params: { query } })),
  });
  return (
    <Section
      plain
      title="Approval webhooks"
      description="A signed, retried message tells your systems when an approval opens, a paused call ends, or a write's outcome is unknown."
      actions={
        <CreateButton label="Add webhook" scope="write">
          {(close) => <WebhookDialog onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={Webhook} title="No webhooks yet">
            Add one to alert your staff wherever they work.
          </Empty>
        }
      >
        {(webhooks) => (
          <Table
            label="Webhooks"
            rows={webhooks}
            rowKey={({ name }) => name}
            columns={[
              { title: "Webhook", cell: ({ name }) => <span className="name">{name}</span> },
              { title: "URL", kind: "fill", cell: ({ url }) => <span className="muted">{url}</span> },
              { title: "Events", minor: true, cell: ({ events }) => events?.join(", ") ?? "All" },
              canWrite && {
                title: "Actions",
                kind: "actions",
                cell: (webhook) => (
                  <div className="row">
                    <OpenButton label="Edit">
                      {(close) => <WebhookDialog stored={webhook} onClose={close} />}
                    </OpenButton>
                    <DeleteButton
                      verb="Delete"
                      what={webhook.name}
                      onConfirm={() => api.DELETE("/api/v1/webhooks/{name}", named(webhook.name))}
                    >
                      Its address is sent no more messages.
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

function WebhookDialog({ stored, onClose }: { stored?: Subscription; onClose(): void }) {
  const form = useForm<Subscription, void>(stored ?? { name: "", url: "" }, async (webhook) => {
    await (stored
      ? api.PUT("/api/v1/webhooks/{name}", { ...unchanged({ ...webhook, name: stored.name }), body: webhook })
      : api.POST("/api/v1/webhooks", { body: webhook }));
    onClose();
  });
  return (
    <FormDialog title={stored ? "Edit webhook" : "Add webhook"} form={form} action="Save" onClose={onClose}>
      <TextField bind={form.fields.at("name")} label="Name" code placeholder="on_call" />
      <TextField bind={form.fields.at("url")} label="URL" code placeholder="https://hooks.example.com/approvals" />
      <CheckList label="Only these events, if any is ticked" options={events} bind={form.fields.at("events")} />
      <SigningSecret bind={form.fields.at("secret")} stored={Boolean(stored)} />
    </FormDialog>
  );
}
