import type { Schemas } from "../../api/types";
import { ExpressionField } from "../../editor/CodeControl";
import { SelectField } from "../../form/choices";
import { number } from "../../form/codecs";
import { ParsedField, TextField } from "../../form/inputs";
import type { Lens } from "../../form/lens";
import { Rows } from "../../form/Rows";
import { ApproverFields } from "../../policy/ApproverFields";
import { effects } from "../../policy/decisions";

const owners = { user: "User", agent: "Agent", organisation: "Organisation" };

export function AllowanceFields({ bind }: { bind: Lens<Schemas["Allowance"]> }) {
  return (
    <div className="columns narrow">
      <ParsedField bind={bind.at("max")} codec={number} label="At most" />
      <TextField bind={bind.at("window")} label="Within" placeholder="1m, 24h" />
      <SelectField bind={bind.at("per")} label="Per" options={owners} />
    </div>
  );
}

export function Limits({ bind }: { bind: Lens<Schemas["Limit"][]> }) {
  return (
    <Rows bind={bind} noun="limit" blank={{ max: 10, window: "1m", per: "user" }}>
      {(limit) => (
        <>
          <AllowanceFields bind={limit} />
          <div className="columns">
            <ExpressionField bind={limit.at("sum")} label="Total of" placeholder="Calls, or args.amount" />
            <SelectField bind={limit.at("then")} label="Beyond that" options={effects} fallback="deny" />
          </div>
          <ApproverFields bind={limit.at("approvers")} asked={limit.value?.then === "staff_approval"} />
        </>
      )}
    </Rows>
  );
}
