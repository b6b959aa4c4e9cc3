import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { api, body, identified } from "../api/client";
import type { Call } from "../api/types";
import { Facts } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { ErrorNotice } from "../ui/states";
import { DecisionPill } from "./decisions";
import { FactValues } from "./FactValues";

/** What a call's rules made of it, and what they knew: its facts, and what its conversation had seen. */
export function CallPolicy({ call }: { call: Call }) {
  const { id, tool, decision, rules = [], labels, stages } = call;
  const { data, error } = useQuery({
    // The facts are read again after each approval.
    queryKey: ["evidence", id, stages?.length],
    queryFn: () => body(api.GET("/api/v1/calls/{id}/evidence", identified(id))),
    staleTime: "static",
  });
  const seen = Object.entries(data?.labels ?? {});
  const counts = Object.entries(data?.calls ?? {}).map(([name, count]) => `${name} × ${count}`);
  return (
    <>
      <Facts
        of={{
          Decision: <DecisionPill decision={decision} />,
          "The conversation's labels":
            data && seen.length === 0
              ? "None"
              : seen.map(([label, from]) => (
                  <div key={label} className="row">
                    <Pill tone={label === "untrusted" ? "amber" : undefined}>{label}</Pill>
                    <span className="muted">from</span>
                    <Link to="/calls/$id" params={{ id: from.call }}>
                      {from.tool}
                    </Link>
                  </div>
                )),
          "Its earlier calls": counts.join(", "),
          "The result's labels": labels?.join(", "),
        }}
      />
      {rules.length > 0 ? (
        <ul className="stack tight" aria-label="Rules that matched">
          {rules.map(({ name, then, enforced }, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: rules in two places may share a name
            <li key={index} className="row wrap">
              <span className="muted">Rule</span>
              <Link to="/calls" search={{ tool, rule: name }} className="name">
                {name}
              </Link>
              <DecisionPill decision={then} watching={!enforced} />
            </li>
          ))}
        </ul>
      ) : (
        <p className="muted">No rule matched.</p>
      )}
      <FactValues facts={data?.facts} />
      <ErrorNotice error={error} />
    </>
  );
}

/** Whether the rules did more than let a call through unseen. */
export const wasJudged = ({ decision = "allow", rules, stages }: Call) =>
  decision !== "allow" || Boolean(rules) || Boolean(stages?.some(({ name }) => name === "facts"));
