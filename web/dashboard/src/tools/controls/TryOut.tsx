import { FlaskConical } from "lucide-react";
import { api, body, named } from "../../api/client";
import type { Schemas, Tool } from "../../api/types";
import { SelectField } from "../../form/choices";
import { Form } from "../../form/Form";
import { refuseUnparsed } from "../../form/lens";
import { UserFields } from "../../form/UserFields";
import { useForm } from "../../form/useForm";
import { same } from "../../lib/json";
import { channels } from "../../operate/CallParts";
import { Button } from "../../ui/Button";
import { Pill } from "../../ui/Pill";
import { Notice } from "../../ui/states";
import { Arguments } from "../test/Arguments";
import { effects } from "./governance";

/** Runs the rules as they are typed, saved or not, on sample arguments. Nothing is sent. */
export function TryOut({ tool, storedName, schema }: { tool: Tool; storedName: string; schema: unknown }) {
  const form = useForm({} as Schemas["DryRunRequest"], async (trial) => {
    refuseUnparsed(tool);
    const definition = { ...tool, name: tool.name || "unnamed" };
    const dryRun = await body(
      api.POST("/api/v1/tools/{name}/dry_run", {
        ...named(storedName || definition.name),
        body: { ...trial, definition },
      }),
    );
    return { dryRun, tried: [tool, trial] };
  });
  const verdict = form.result && same(form.result.tried, [tool, form.value]) && form.result.dryRun;
  const footer = (
    <>
      <p className="grow hint">Uses the rules as typed here. Nothing is sent or counted.</p>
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
        </div>
        <UserFields bind={form.fields.at("user")} />
      </Form>
      <div className="stack tight" role="status">
        {verdict && <Verdict dryRun={verdict} />}
      </div>
    </>
  );
}

function Verdict({ dryRun: { error, approvals, rules } }: { dryRun: Schemas["DryRun"] }) {
  const wait = approvals.length > 0 && `The call would wait for ${approvals.join(", then ")} approval.`;
  return (
    <>
      <Notice tone={error ? "red" : wait ? "amber" : "green"}>
        {error ? `The call would be refused: ${error.message}` : wait || "The call would run."}
      </Notice>
      {rules.map((rule, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a rule is known by its place
        <div key={index} className="row wrap">
          <code className="grow">{rule.when}</code>
          {rule.error ? (
            <span className="field-error">{rule.error}</span>
          ) : (
            <Pill tone={rule.fired ? "amber" : undefined}>{rule.fired ? effects[rule.then] : "No match"}</Pill>
          )}
        </div>
      ))}
    </>
  );
}
