import { useMutation } from "@tanstack/react-query";
import { useCan } from "../../access/session";
import { api, named } from "../../api/client";
import type { Schemas, Tool } from "../../api/types";
import { ExpressionField } from "../../editor/CodeControl";
import { Check, SelectField, SwitchField } from "../../form/choices";
import { milliseconds, number } from "../../form/codecs";
import { Faults, GroupFaults } from "../../form/Field";
import { ParsedField, TextField } from "../../form/inputs";
import type { Lens } from "../../form/lens";
import { ApproverFields } from "../../policy/ApproverFields";
import { FactFields } from "../../policy/FactFields";
import { Replay } from "../../policy/Replay";
import { Rules } from "../../policy/Rules";
import { Button } from "../../ui/Button";
import { Disclosure } from "../../ui/Disclosure";
import { Section } from "../../ui/Page";
import { ErrorNotice } from "../../ui/states";
import { toast } from "../../ui/toast";
import type { TypeFormProps } from "../toolTypes";
import { defaultApprover, isRead, type Safety, safetyLevels, safetyOf } from "../vocabulary";
import { Limits } from "./governance";
import { TryOut } from "./TryOut";

interface Props {
  controls: Lens<Schemas["Controls"]>;
  safety: Safety;
}

const safetyHints: Record<Safety, string> = {
  safe_read: "Changes nothing. It can be retried and cached.",
  sensitive_read: "Changes nothing. It is cached per user only, and the widget never shows its result.",
  write_safe: "Changes something. It is never cached.",
  write_sensitive: "Changes something that matters, so it asks the user by default.",
  destructive: "Cannot be undone. It asks the user by default, and the answer is never remembered.",
};

export function ControlsTab({ tool, stored, schema, agents }: TypeFormProps & { schema: unknown; agents: string[] }) {
  const draft = tool.value as Tool;
  const controls = tool.at("controls");
  const safety = safetyOf(draft);
  const canWrite = useCan("write");
  const reach = stored.version ? { tool: stored.name } : undefined;
  return (
    <>
      <Section title="Safety">
        <div className="columns">
          <SelectField
            bind={tool.at("safety")}
            label="Safety level"
            options={safetyLevels}
            fallback={safety}
            hint={safetyHints[safety]}
            onChange={(level) => tool.set({ ...draft, safety: level, read_only: undefined })}
          />
          <TextField
            bind={controls.at("timeout")}
            label="Timeout"
            placeholder="30s"
            hint="For each attempt, such as 500ms or 2m."
          />
        </div>
        <Faults faults={tool.at("read_only").faults} />
        <ApprovalFields controls={controls} safety={safety} />
      </Section>
      <Section
        title="Facts"
        description="What the rules read from your records, as the same user. Each can read the ones above it."
      >
        <FactFields of={tool} tool={stored.name} />
      </Section>
      <Section
        title="Governance"
        description={
          <>
            Rules in CEL over <code>args</code>, <code>auth</code>, <code>facts</code>, <code>conversation</code>,{" "}
            <code>tool</code>, <code>agent</code>, <code>channel</code> and <code>now</code>. The strictest match wins.
          </>
        }
      >
        <Rules bind={controls.at("rules")} stored={stored.controls?.rules} reach={reach} />
        <ExpressionField
          bind={tool.at("output").at("require")}
          label="The result must satisfy"
          also={["result"]}
          placeholder="result.customer_id == auth.user_id"
          hint="Any other result reaches neither the model nor the record."
        />
        <Disclosure title="Try it out">
          <TryOut
            tool={stored.name || draft.name || "unnamed"}
            draft={{ definition: { ...draft, name: draft.name || "unnamed" } }}
            schema={schema}
            agents={agents}
          />
        </Disclosure>
      </Section>
      {reach && canWrite && <Replay draft={{ tools: [{ ...draft, name: stored.name }] }} reach={reach} />}
      <Section
        title="Rate Limit Policy"
        description="Caps the number of calls, or a running total such as the amount refunded."
      >
        <Limits bind={controls.at("limits")} />
      </Section>
      <Section
        title="Total Invocation Cost"
        description="Added up for each run, user and agent, and capped by an agent's budgets."
      >
        <div className="columns">
          <ParsedField bind={controls.at("cost")} codec={number} label="Cost of one call" placeholder="0" />
        </div>
      </Section>
      <CacheSection controls={controls} safety={safety} stored={stored} />
      <RetrySection controls={controls} safety={safety} />
    </>
  );
}

function ApprovalFields({ controls, safety }: Props) {
  const approval = controls.at("approval");
  const approver = approval.value ?? defaultApprover(safety);
  const { rules = [], limits = [], remember_approval } = controls.value ?? {};
  const asked = [approver, ...[...rules, ...limits].map(({ then }) => then?.replace("_approval", ""))];
  return (
    <>
      <Check
        kind="switch"
        label="Require approval before tool execution"
        hint="Each call waits until a person has seen its full input."
        checked={approver !== "none"}
        onChange={(on) => approval.set(on ? "user" : defaultApprover(safety) === "none" ? undefined : "none")}
      />
      {(asked.includes("user") || asked.includes("staff")) && (
        <div className="columns">
          {approver !== "none" && (
            <SelectField
              bind={approval}
              label="Who approves"
              options={{ user: "The user in the conversation", staff: "Staff, in the approvals queue" }}
              fallback={approver}
            />
          )}
          <TextField
            bind={controls.at("approval_timeout")}
            label="Approval expires after"
            placeholder={asked.includes("user") ? "15m" : "24h"}
          />
        </div>
      )}
      <ApproverFields bind={controls.at("approvers")} asked={asked.includes("staff")} unset="Any approver" />
      {(asked.includes("user") || remember_approval) && (
        <SwitchField
          bind={controls.at("remember_approval")}
          label="Remember approval"
          disabled={safety === "destructive" && !remember_approval}
          hint="A user may choose Always allow, until the tool changes. It never covers staff approval or a destructive tool."
        />
      )}
    </>
  );
}

function CacheSection({ controls, safety, stored }: Props & { stored: Tool }) {
  const cache = controls.at("cache");
  const clear = useMutation({
    mutationFn: () => api.DELETE("/api/v1/tools/{name}/cache", named(stored.name)),
    onSuccess: () => toast("Cache cleared"),
  });
  return (
    <Section
      title="Cache Management"
      description={
        isRead(safety)
          ? "A hit skips the request and costs nothing, but still passes the rules."
          : "Only reads are cached, and this tool writes."
      }
      actions={
        stored.controls?.cache?.ttl && (
          <Button small busy={clear.isPending} onClick={() => clear.mutate()}>
            Clear cache
          </Button>
        )
      }
    >
      {(isRead(safety) || cache.value) && (
        <>
          <div className="columns">
            <TextField bind={cache.at("ttl")} label="Time to live" placeholder="Off" hint="Such as 30s or 10m." />
          </div>
          <SwitchField
            bind={cache.at("shared")}
            label="Share results between users"
            hint="Only for answers that are the same for everyone."
          />
        </>
      )}
      <GroupFaults of={cache} />
      <ErrorNotice error={clear.error} />
    </Section>
  );
}

function RetrySection({ controls, safety }: Props) {
  const retry = controls.at("retry");
  const header = controls.at("idempotency_header");
  return (
    <Section title="Retry on Error" description="The model hears of an error only after the retries run out.">
      <div className="columns narrow">
        <ParsedField bind={retry.at("count")} codec={number} label="Retries" placeholder="0" />
        <ParsedField
          bind={retry.at("initial_delay")}
          codec={milliseconds}
          label="Initial delay (ms)"
          placeholder="200"
        />
        <ParsedField bind={retry.at("max_delay")} codec={milliseconds} label="Maximum delay (ms)" placeholder="5000" />
        <ParsedField bind={retry.at("backoff_factor")} codec={number} label="Backoff factor" placeholder="2" />
      </div>
      {(!isRead(safety) || header.value) && (
        <TextField
          bind={header}
          label="Idempotency header"
          code
          placeholder="Idempotency-Key"
          hint="Set it only if the API honours it. Without one, a write is retried only if it never left."
        />
      )}
    </Section>
  );
}
