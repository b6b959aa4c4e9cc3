import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Change } from "../api/types";
import { prettyJson } from "../lib/json";
import { Code } from "./Code";
import { Differences } from "./Differences";
import { StatusPill } from "./Pill";
import { Time } from "./Time";

/** Who changed what. `expanded` shows the differences from the start. */
export function ChangeList({
  changes,
  title,
  expanded,
  action,
}: {
  changes: Change[];
  title(change: Change): ReactNode;
  expanded?: boolean;
  action?(change: Change): ReactNode;
}) {
  return (
    <div className="list">
      {changes.map((change) => (
        <ChangeRow
          key={[change.at, change.kind, change.name, change.version].join()}
          change={change}
          expanded={expanded && change.action === "updated"}
          action={action?.(change)}
        >
          {title(change)}
        </ChangeRow>
      ))}
    </div>
  );
}

function ChangeRow({
  change,
  expanded = false,
  action,
  children,
}: {
  change: Change;
  expanded?: boolean;
  action: ReactNode;
  children: ReactNode;
}) {
  const [open, setOpen] = useState(expanded);
  return (
    <div className="change">
      <details className="disclosure" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <ChevronRight />
          <StatusPill status={change.action} />
          <span className="grow truncate">{children}</span>
          <span className="muted truncate">{change.actor}</span>
          <span className="muted">
            <Time at={change.at} />
          </span>
        </summary>
        {open && <Detail change={change} />}
      </details>
      {action && <div className="row end">{action}</div>}
    </div>
  );
}

function Detail({ change }: { change: Change }) {
  if (change.differences) return <Differences differences={change.differences} />;
  return change.spec ? (
    <Code label="As saved" text={prettyJson(change.spec)} />
  ) : (
    <p className="muted">There is no further detail.</p>
  );
}
