import { type ReactNode, useState } from "react";
import type { Schemas } from "../api/types";
import { capitalise, formatCount } from "../lib/format";
import { Button } from "../ui/Button";
import { Differences } from "../ui/Differences";
import { Facts, Section } from "../ui/Page";
import { StatusPill } from "../ui/Pill";

/** What an import did, or would do. */
export function Report({ report: { operations, changes, gone } }: { report: Schemas["ImportReport"] }) {
  const skipped = operations.filter(({ skipped }) => skipped);
  const tools = (action: string) =>
    changes.filter((change) => change.kind === "tools" && change.action === action).length;
  const [created, updated] = [tools("created"), tools("updated")];
  return (
    <>
      <Facts
        of={{
          "New tools": formatCount(created),
          Updated: formatCount(updated),
          Unchanged: formatCount(operations.length - skipped.length - created - updated),
          Skipped: formatCount(skipped.length),
        }}
      />
      <Part title="Skipped" items={skipped}>
        {({ key, skipped = "" }) => <Remark key={key} about={key} text={skipped} />}
      </Part>
      <Part title="No longer in the spec" items={gone}>
        {(name) => <Remark key={name} about={name} text="The tool is left in place." />}
      </Part>
      <Part title="Imported with warnings" items={operations.filter(({ warnings, skipped }) => warnings && !skipped)}>
        {({ key, warnings = [] }) => <Remark key={key} about={key} text={warnings.join("; ")} />}
      </Part>
      <Part title="Changes" items={changes}>
        {({ kind, name, action, differences }) => (
          <div key={`${kind} ${name}`} className="stack tight">
            <div className="row">
              <StatusPill status={action} />
              <span className="grow name truncate">{name}</span>
              <span className="hint">{kind}</span>
            </div>
            {differences && <Differences differences={differences} />}
          </div>
        )}
      </Part>
    </>
  );
}

const Remark = ({ about, text }: { about: string; text: string }) => (
  <div className="lines">
    <span className="name">{about}</span>
    <span className="muted">{capitalise(text)}</span>
  </div>
);

const batch = 50;

function Part<T>({ title, items, children }: { title: string; items: T[]; children(item: T): ReactNode }) {
  const [shown, setShown] = useState(batch);
  if (items.length === 0) return null;
  return (
    <Section plain title={title}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="list padded" tabIndex={0}>
        {items.slice(0, shown).map(children)}
      </div>
      {shown < items.length && (
        <Button onClick={() => setShown(shown * 2)}>Show more of {formatCount(items.length)}</Button>
      )}
    </Section>
  );
}
