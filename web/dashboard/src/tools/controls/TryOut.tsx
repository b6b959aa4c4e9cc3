import { FlaskConical } from "lucide-react";
import { use } from "react";
import { api, body, named } from "../../api/client";
import type { Schemas } from "../../api/types";
import { SelectField } from "../../form/choices";
import { Form } from "../../form/Form";
import { refuseUnparsed } from "../../form/lens";
import { UserFields } from "../../form/UserFields";
import { useForm } from "../../form/useForm";
import { same } from "../../lib/json";
import { channels } from "../../operate/CallParts";
import { DecisionPill } from "../../policy/decisions";
import { FactValues } from "../../policy/FactValues";
import { titleOf } from "../../policy/Rules";
import { FoundFacts } from "../../policy/Vocabulary";
import { Button } from "../../ui/Button";
import { Pill } from "../../ui/Pill";
import { Notice } from "../../ui/states";
import { Arguments } from "../test/Arguments";

interface Props {
  tool: string;
  /** The tool as it is typed, or an agent and its entry. */
  draft: Pick<Schemas["DryRunRequest"], "definition" | "agent" | "entry">;
  schema: unknown;
  /** Those that it can be tried as. */
  agents?: string[];
}

/** Runs the rules as they are typed, saved or not, on sample arguments. Only the facts are read. */
export function TryOut({ tool, draft, schema, agents = [] }: Props) {
  const onFacts = use(FoundFacts);
  const form = useForm({} as Schemas["DryRunRequest"], async (trial) => {
    refuseUnparsed(draft);
    const dryRun = await body(
      api.POST("/api/v1/tools/{name}/dry_run", { ...named(tool), body: { ...trial, ...draft } }),
    );
    if (dryRun.facts) onFacts(dryRun.facts);
    return { dryRun, tried: [draft, trial] };
  });
  const verdict = form.result && same(form.result.tried, [draft, form.value]) && form.result.dryRun;
  const footer = (
    <>
      <p className="grow hint">
        Uses the rules as typed here. Facts are read for real; the call is not sent or counted.
      </p>
      <Button type="submit" icon={FlaskConical} busy={form.pending}>
        Try rules
      </Button>
    </>
  );
  return (
    <>
      <Form form={form} footer={footer}>
        <Arguments bind={form.fields.at("arguments")} schema={schema} />
        <div className="columns">
          <SelectField<string> bind={form.fields.at("channel")} label="Channel" options={channels} fallback="rest" />
          {agents.length > 0 && (
            <SelectField bind={form.fields.at("agent")} label="As the agent" options={agents} unset="None" />
          )}
        </div>
        <UserFields bind={form.fields.at("user")} />
      </Form>
      <div className="stack tight" role="status">
        {verdict && <Verdict dryRun={verdict} />}
      </div>
    </>
  );
}

const places = { tool: "", entry: "on the agent's entry", agent: "on the agent" };

function Verdict({ dryRun: { error, approvals, rules, facts } }: { dryRun: Schemas["DryRun"] }) {
  const wait = approvals.length > 0 && `The call would wait for ${approvals.join(", then ")} approval.`;
  return (
    <>
      <Notice tone={error ? "red" : wait ? "amber" : "green"}>
        {error ? `The call would be refused: ${error.message}` : wait || "The call would run."}
      </Notice>
      {rules.map((rule, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a rule is known by its place
        <div key={index} className="row wrap">
          <span className="grow">
            <code title={rule.when}>{titleOf(rule)}</code> <span className="hint">{places[rule.place]}</span>
          </span>
          {rule.error ? (
            <span className="field-error">{rule.error}</span>
          ) : rule.fired ? (
            <DecisionPill decision={rule.then} watching={rule.enforce === false} />
          ) : (
            <Pill>No match</Pill>
          )}
        </div>
      ))}
      <FactValues facts={facts} />
    </>
  );
}
