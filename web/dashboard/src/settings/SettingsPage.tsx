import { useNavigate, useParams } from "@tanstack/react-router";
import { useSession } from "../access/session";
import { Page } from "../ui/Page";
import { Tabs, tabIn } from "../ui/Tabs";
import { Account } from "./Account";
import { AuditLog } from "./AuditLog";
import { Channels } from "./Channels";
import { EndUsers } from "./EndUsers";
import { Groups } from "./Groups";
import { IdentityProviders } from "./IdentityProviders";
import { Keys } from "./Keys";
import { Members } from "./Members";
import { Organisations } from "./Organisations";
import { Providers } from "./Providers";
import { RememberedApprovals } from "./RememberedApprovals";
import { SingleSignOn } from "./SingleSignOn";
import { Webhooks } from "./Webhooks";

export function SettingsPage() {
  const navigate = useNavigate();
  const { scopes, operator, organisation } = useSession();
  const sections = [
    { name: "providers", label: "Providers", Content: Providers },
    { name: "channels", label: "Channels", Content: Channels },
    { name: "webhooks", label: "Webhooks", Content: Webhooks },
    { name: "remembered", label: "Remembered approvals", Content: RememberedApprovals },
    { name: "members", label: "Members", Content: Members },
    { name: "groups", label: "Groups", Content: Groups },
    { name: "sso", label: "Single sign-on", Content: SingleSignOn },
    { name: "keys", label: "API keys", Content: Keys, hidden: !scopes.includes("admin") },
    { name: "identity", label: "MCP sign-in", Content: IdentityProviders },
    { name: "users", label: "End users", Content: EndUsers, hidden: !scopes.includes("admin") },
    { name: "organisations", label: "Organisations", Content: Organisations, hidden: !operator },
    { name: "audit", label: "Audit log", Content: AuditLog },
    { name: "account", label: "Your account", Content: Account },
  ].filter(({ hidden }) => !hidden);
  const tabs = Object.fromEntries(sections.map(({ name, label }) => [name, label]));
  const selected = tabIn(tabs, useParams({ from: "/app/settings/{-$section}" }).section);
  return (
    <Page title="Settings" description={`Organisation: ${organisation}`}>
      <div className="side-tabs">
        <Tabs
          label="Settings"
          tabs={tabs}
          selected={selected}
          onSelect={(section) => navigate({ to: "/settings/{-$section}", params: { section }, replace: true })}
        >
          {sections.map(({ name, Content }) => name === selected && <Content key={name} />)}
        </Tabs>
      </div>
    </Page>
  );
}
