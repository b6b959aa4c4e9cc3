import type { Schemas } from "../api/types";
import { capitalise } from "../lib/format";
import { Facts } from "../ui/Page";
import { DecisionPill } from "./decisions";
import { FactValues } from "./FactValues";

/** What a test expected, what it got, and the facts that led there. */
export function TestVerdict({ result }: { result: Schemas["TestResult"] }) {
  const { expect, decision, rules, reasons, problem = "", facts } = result;
  // Where only the decision is wrong, the two pills say all.
  const further = problem.replace(/^expected \w+, and got \w+(; )?/, "");
  return (
    <>
      <Facts
        of={{
          Expected: <DecisionPill decision={expect} />,
          Got: decision && <DecisionPill decision={decision} />,
          "Rules that matched": decision && (rules.join(", ") || "None"),
          Reason: reasons?.join("; "),
        }}
      />
      {further && <p className="field-error">{capitalise(further)}</p>}
      <FactValues facts={facts} />
    </>
  );
}
