import type { Schemas } from "../../api/types";
import { SelectField } from "../../form/choices";
import { number } from "../../form/codecs";
import { ParsedField, TextField } from "../../form/inputs";
import type { Lens } from "../../form/lens";
import { Rows } from "../../form/Rows";

export const effects = { deny: "Deny", user_approval: "Ask the user", staff_approval: "Ask staff" };

const owners = { user: "User", agent: "Agent", organisation: "Organisation" };

export function Rules({ bind }: { bind: Lens<Schemas["Rule"][]> }) {
  return (
    // biome-ignore lint/suspicious/noThenProperty: it is the API's name for a rule's effect
    <Rows bind={bind} noun="rule" blank={{ then: "staff_approval" }}>
      {(rule) => (
        <>
          <TextField bind={rule.at("when")} label="When" code rows={1} placeholder="args.amount > 50" />
          <div className="columns">
            <SelectField bind={rule.at("then")} label="Then" options={effects} />
            <TextField bind={rule.at("reason")} label="Reason" placeholder="Large refund" />
          </div>
        </>
      )}
    </Rows>
  );
}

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
            <TextField bind={limit.at("sum")} label="Total of" code placeholder="Calls, or args.amount" />
            <SelectField bind={limit.at("then")} label="Beyond that" options={effects} fallback="deny" />
          </div>
        </>
      )}
    </Rows>
  );
}
