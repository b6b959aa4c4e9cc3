import { TextField } from "../../form/inputs";
import { SigningSecret } from "../../form/SigningSecret";
import { Section } from "../../ui/Page";
import type { TypeFormProps } from "../toolTypes";

export function WebhookForm({ tool, stored }: TypeFormProps) {
  const webhook = tool.at("webhook");
  return (
    <Section title="Webhook" description="The inputs are posted as the event's data, signed per Standard Webhooks.">
      <TextField bind={webhook.at("url")} label="URL" code placeholder="https://hooks.example.com/leads" />
      <TextField
        bind={webhook.at("event")}
        label="Event"
        code
        placeholder="lead.created"
        hint="The tool's name unless set."
      />
      <SigningSecret bind={webhook.at("secret")} stored={Boolean(stored.version)} />
    </Section>
  );
}
