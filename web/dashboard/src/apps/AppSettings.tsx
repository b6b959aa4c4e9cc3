import { useSession } from "../access/session";
import { agentsQuery, useNames } from "../api/queries";
import type { App, Schemas } from "../api/types";
import { SelectField, SwitchField } from "../form/choices";
import { lines, number } from "../form/codecs";
import { GroupFaults } from "../form/Field";
import { ParsedField, TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { Code } from "../ui/Code";
import { Section } from "../ui/Page";
import { Notice } from "../ui/states";

export function AppFields({ app }: { app: Lens<App> }) {
  const agents = useNames(agentsQuery);
  return (
    <>
      <div className="columns">
        <TextField bind={app.at("name")} label="Name" code placeholder="storefront" />
        <SelectField bind={app.at("agent")} label="Agent" options={agents} unset="Choose an agent" />
      </div>
      <ParsedField
        bind={app.at("origins")}
        codec={lines}
        label="Allowed origins"
        code
        rows={2}
        placeholder="https://shop.example.com"
        hint="The sites that may show the widget, one on each line."
      />
    </>
  );
}

export function AppSettings({ app, stored }: { app: Lens<App>; stored: App }) {
  const anonymous = app.at("anonymous");
  return (
    <>
      <Section title="App">
        <AppFields app={app} />
        <TextField
          bind={app.at("user_pool")}
          label="User pool"
          code
          hint="Apps that name one pool share their users, with their connected accounts and limits. In another pool, the same id is another person."
        />
        {app.value?.user_pool !== stored.user_pool && (
          <Notice tone="amber">
            Moved to another pool, this app's signed-in users become other people. Their connected accounts, remembered
            approvals and limits stay in the old pool.
          </Notice>
        )}
      </Section>
      <Section title="Anonymous visitors" description="Limits on their messages, in any hour.">
        <SwitchField bind={anonymous.at("refused")} label="Only signed-in visitors may chat" />
        {!anonymous.value?.refused && (
          <div className="columns narrow">
            <ParsedField bind={anonymous.at("per_visitor")} codec={number} label="Per visitor" placeholder="60" />
            <ParsedField bind={anonymous.at("per_address")} codec={number} label="Per IP address" placeholder="300" />
            <ParsedField bind={anonymous.at("total")} codec={number} label="In total" placeholder="3000" />
          </div>
        )}
        <GroupFaults of={anonymous} />
      </Section>
    </>
  );
}

export function EmbedSection({ app }: { app: App }) {
  const server = useSession().public_url;
  return (
    <Section title="Embed" description="Put this in each page that should have the chat. The key in it is public.">
      <Code label="Embed snippet" text={`<script src="${server}/widget.js" data-app="${app.public_key}"></script>`} />
      {!app.origins && <Notice tone="amber">No site may show the widget yet. Add its origin under Settings.</Notice>}
      <p className="hint">
        The script sets <code>window.Toolcrib</code>, whose TypeScript types are in{" "}
        <a href="/widget.d.ts" download>
          widget.d.ts
        </a>
        .
      </p>
    </Section>
  );
}

export function AppearanceSection({ appearance }: { appearance: Lens<Schemas["Appearance"]> }) {
  return (
    <Section title="Appearance">
      <div className="columns">
        <TextField bind={appearance.at("title")} label="Title" placeholder="Chat" />
        <TextField bind={appearance.at("accent")} label="Accent colour" code placeholder="#4f46e5" />
        <SelectField
          bind={appearance.at("theme")}
          label="Theme"
          options={{ auto: "As the visitor's device", light: "Light", dark: "Dark" }}
          fallback="auto"
        />
        <SelectField
          bind={appearance.at("position")}
          label="Position"
          options={{ right: "Bottom right", left: "Bottom left" }}
          fallback="right"
        />
      </div>
      <TextField bind={appearance.at("greeting")} label="Greeting" rows={2} placeholder="Hello! How can I help?" />
    </Section>
  );
}
