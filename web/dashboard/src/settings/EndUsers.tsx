import { useState } from "react";
import { cache } from "../api/cache";
import { api, body } from "../api/client";
import { Confirm } from "../form/Confirm";
import { TextControl } from "../form/inputs";
import { formatCount } from "../lib/format";
import { Button } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { Section } from "../ui/Page";
import { Notice } from "../ui/states";

export function EndUsers() {
  const [user, setUser] = useState("");
  const [pool, setPool] = useState("");
  const [report, setReport] = useState<string>();

  async function erase() {
    const params = { path: { id: user }, query: { user_pool: pool || undefined } };
    const { erased } = await body(api.DELETE("/api/v1/users/{id}", { params }));
    const counts = Object.entries(erased)
      .filter(([, count]) => count > 0)
      .map(([sort, count]) => `${sort.replaceAll("_", " ")}: ${formatCount(count)}`);
    setReport(
      counts.length > 0 ? `Erased ${user.trim()} (${counts.join(", ")}).` : `No records of ${user.trim()} were found.`,
    );
    setUser("");
    cache.removeQueries({ type: "inactive" });
  }

  return (
    <div className="readable">
      <Section
        title="Erase an end user"
        description="Deletes their conversations, calls, approvals, documents, connected accounts and personal keys."
      >
        <TextControl
          label="User ID"
          code
          placeholder="customer_42"
          hint="As in the call log."
          text={user}
          onText={setUser}
        />
        <TextControl
          label="User pool"
          code
          hint="Needed only if people in several pools have this ID."
          text={pool}
          onText={setPool}
        />
        <div>
          <Opener
            button={(open) => (
              <Button variant="danger" disabled={!user.trim()} onClick={open}>
                Erase user
              </Button>
            )}
          >
            {(close) => (
              <Confirm title={`Erase ${user.trim()}?`} action="Erase" onConfirm={erase} onClose={close}>
                <p>This cannot be undone. Backups, and the services that their calls reached, keep what they have.</p>
              </Confirm>
            )}
          </Opener>
        </div>
        <div className="stack" role="status">
          {report && <Notice>{report}</Notice>}
        </div>
      </Section>
    </div>
  );
}
