import type { Schemas } from "../api/types";
import { capitalise } from "../lib/format";
import { prettyJson } from "../lib/json";
import { Code } from "../ui/Code";

const longestLine = 60;

/** Each fact's value, or why it has none. */
export function FactValues({ facts = [], label = "Facts" }: { facts?: Schemas["Fact"][]; label?: string }) {
  if (facts.length === 0) return null;
  return (
    <ul className="stack tight" aria-label={label}>
      {facts.map((fact) => (
        <li key={fact.name}>
          <FactValue {...fact} name={fact.name.replace(/^(facts\.)?/, "facts.")} />
        </li>
      ))}
    </ul>
  );
}

function FactValue({ name, value, skipped, error }: Schemas["Fact"]) {
  const line = JSON.stringify(value);
  if (line?.length > longestLine) return <Code label={name} text={prettyJson(value)} />;
  return (
    <div className="row wrap">
      <span className="name muted">{name}</span>
      {line ? (
        <code>{line}</code>
      ) : (
        <span className={error ? "field-error" : "muted"}>
          {error ? capitalise(error) : skipped ? "Skipped, as its condition did not hold" : "Its value is not shown"}
        </span>
      )}
    </div>
  );
}
