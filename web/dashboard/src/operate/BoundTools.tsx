import type { Schemas } from "../api/types";
import { formatCount, plural } from "../lib/format";
import { Pill } from "../ui/Pill";

const mostShown = 50;

const More = ({ than }: { than: unknown[] }) =>
  than.length > mostShown && <span className="hint">and {formatCount(than.length - mostShown)} more</span>;

/** The tools that a model gets, and those that it does not, with the reasons. */
export function BoundTools({
  bound,
  unbound = 0,
  withheld,
}: {
  bound: string[];
  unbound?: number;
  withheld: Schemas["Withheld"][];
}) {
  return (
    <div className="stack tight">
      <h3>Bound</h3>
      <div className="row wrap tight">
        {bound.slice(0, mostShown).map((name) => (
          <Pill key={name}>{name}</Pill>
        ))}
        <More than={bound} />
        {bound.length === 0 && <span className="muted">None</span>}
      </div>
      {unbound > 0 && <p className="hint">{plural(unbound, "more tool")} can be found with search_tools.</p>}
      {withheld.length > 0 && <h3>Withheld</h3>}
      {withheld.slice(0, mostShown).map(({ name, reason }) => (
        <p key={name}>
          <span className="name">{name}</span> <span className="muted">{reason}</span>
        </p>
      ))}
      <More than={withheld} />
    </div>
  );
}
