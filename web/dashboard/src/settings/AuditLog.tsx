import { History } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { usePages } from "../api/queries";
import { humanise } from "../lib/format";
import { ChangeList } from "../ui/ChangeList";
import { Filter } from "../ui/filters";
import { Section } from "../ui/Page";
import { Empty, LoadedPages } from "../ui/states";

const kinds = Object.fromEntries(
  [
    "tools",
    "toolboxes",
    "agents",
    "apps",
    "workflows",
    "knowledge_bases",
    "connections",
    "user_connections",
    "mcp_servers",
    "providers",
    "identity_providers",
    "webhooks",
    "members",
    "invitations",
    "password_resets",
    "keys",
    "users",
    "organisations",
  ].map((kind) => [kind, humanise(kind)]),
);

export function AuditLog() {
  const [kind, setKind] = useState<string>();
  const query = usePages(["audit", kind], (page) => api.GET("/api/v1/audit", { params: { query: { ...page, kind } } }));
  return (
    <Section
      plain
      title="Audit log"
      description="Who changed what, and when."
      actions={<Filter label="Kind" all="Everything" options={kinds} value={kind} onChange={setKind} />}
    >
      <LoadedPages query={query} empty={<Empty icon={History} title="No changes on record" />}>
        {(changes) => (
          <ChangeList
            changes={changes}
            title={({ kind, name }) => (
              <>
                <span className="muted">{humanise(kind)} /</span> <span className="name">{name}</span>
              </>
            )}
          />
        )}
      </LoadedPages>
    </Section>
  );
}
