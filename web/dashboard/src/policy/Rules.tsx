import { queryOptions, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { api, body } from "../api/client";
import type { Rule, Schemas } from "../api/types";
import { ExpressionField } from "../editor/CodeControl";
import { SelectField, SwitchField } from "../form/choices";
import { TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { Rows } from "../form/Rows";
import { formatCount, plural } from "../lib/format";
import { stepsOf } from "../operate/periods";
import { ApproverFields } from "./ApproverFields";
import { effects } from "./decisions";

/** The calls that some rules are about. */
export interface Reach {
  tool?: string;
  agent?: string;
}

const period = "30d";

export const ruleUsageQuery = (reach: Reach) =>
  queryOptions({
    queryKey: ["rule usage", reach],
    queryFn: async () =>
      (await body(api.GET("/api/v1/rule_usage", { params: { query: { ...reach, since: stepsOf(period).since } } })))
        .items,
  });

export const titleOf = (rule: Pick<Rule, "name" | "when">) => rule.name ?? rule.when;

/** Edits rules. With `reach`, each that is among the `stored` ones says how it has done. */
export function Rules({ bind, stored = [], reach }: { bind: Lens<Rule[]>; stored?: Rule[]; reach?: Reach }) {
  const usage = useQuery({ ...ruleUsageQuery(reach ?? {}), enabled: Boolean(reach) && stored.length > 0 }).data;
  return (
    // biome-ignore lint/suspicious/noThenProperty: it is the API's name for a rule's effect
    <Rows bind={bind} noun="rule" blank={{ then: "staff_approval" }}>
      {(rule) => {
        const title = rule.value && titleOf(rule.value);
        return (
          <>
            <ExpressionField bind={rule.at("when")} label="When" placeholder="args.amount > 50" />
            <div className="columns">
              <SelectField bind={rule.at("then")} label="Then" options={effects} />
              <TextField bind={rule.at("name")} label="Rule name" code placeholder="large_refund" />
            </div>
            <ApproverFields bind={rule.at("approvers")} asked={rule.value?.then === "staff_approval"} />
            <TextField bind={rule.at("reason")} label="Reason" placeholder="Large refund" />
            <SwitchField
              bind={rule.at("enforce")}
              fallback
              label="Enforce"
              hint={rule.value?.enforce === false && "It only records what it would have done."}
            />
            {usage && title && stored.some((other) => titleOf(other) === title) && (
              <Usage rule={title} reach={reach} usage={usage.filter((each) => each.rule === title)} />
            )}
          </>
        );
      }}
    </Rows>
  );
}

function Usage({ rule, reach, usage }: { rule: string; reach?: Reach; usage: Schemas["RuleUsage"][] }) {
  const total = (count: "matched" | "watched" | "approved" | "denied") =>
    usage.reduce((sum, each) => sum + each[count], 0);
  if (total("matched") === 0) return <p className="hint">Matched no call in the last 30 days.</p>;
  const [watched, approved, denied] = [total("watched"), total("approved"), total("denied")];
  return (
    <p className="hint">
      Matched{" "}
      <Link to="/calls" search={{ ...reach, rule, period }}>
        {plural(total("matched"), "call")}
      </Link>{" "}
      in the last 30 days{watched > 0 && `, ${formatCount(watched)} while only watching`}.
      {approved + denied > 0 && ` People then approved ${formatCount(approved)} and denied ${formatCount(denied)}.`}
    </p>
  );
}
