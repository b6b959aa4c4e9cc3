import { useQuery } from "@tanstack/react-query";
import { useCan } from "../access/session";
import { api, body, named } from "../api/client";
import { replace } from "../api/objects";
import { agentsQuery, toolDetailsQuery, toolsQuery, useNames } from "../api/queries";
import type { Schemas, Test } from "../api/types";
import { Check, SelectField, SwitchField } from "../form/choices";
import { type Codec, json, jsonObject, lines, words } from "../form/codecs";
import { FormDialog } from "../form/Form";
import { ParsedField, TextField } from "../form/inputs";
import { type Lens, orEmpty } from "../form/lens";
import { Rows } from "../form/Rows";
import { useForm } from "../form/useForm";
import { same } from "../lib/json";
import { channels } from "../operate/CallParts";
import { Arguments } from "../tools/test/Arguments";
import { Disclosure } from "../ui/Disclosure";
import { Section } from "../ui/Page";
import { agreeTo } from "./Consequences";
import { decisions } from "./decisions";
import { TestVerdict } from "./TestVerdict";

interface Props {
  stored?: Test;
  result?: Schemas["TestResult"];
  onClose(): void;
}

async function create(test: Test) {
  const force = await agreeTo(
    await body(api.POST("/api/v1/tests/{name}/plan", { ...named(test.name || "-"), body: test })),
  );
  await api.POST("/api/v1/tests", { params: { query: { force } }, body: test });
}

/** Edits a test, or creates one when none is given. */
export function TestDialog({ stored, result, onClose }: Props) {
  const canWrite = useCan("write");
  const [tools, agents] = [useNames(toolsQuery), useNames(agentsQuery)];
  const form = useForm<Test, void>(stored ?? { name: "", tool: "", expect: "deny" }, async (test) => {
    await (stored ? replace("tests", stored, test) : create(test));
    onClose();
  });
  const { fields, value } = form;
  const details = useQuery({ ...toolDetailsQuery(value.tool), enabled: tools.includes(value.tool) }).data;
  const rules = fields.at("rules");
  return (
    <FormDialog
      title={stored ? `Test ${stored.name}` : "New test"}
      size="drawer"
      form={form}
      action="Save"
      disabled={!canWrite}
      onClose={onClose}
    >
      {result && same(stored, value) && (
        <section className="card stack tight" aria-label="Result">
          <h3>{result.passed ? "It passes" : "It fails"}</h3>
          <TestVerdict result={result} />
        </section>
      )}
      <fieldset className="stack loose" disabled={!canWrite}>
        <div className="columns">
          <TextField bind={fields.at("name")} label="Name" code required placeholder="another_customers_order" />
          <TextField bind={fields.at("description")} label="Description" />
        </div>
        <Section plain title="The call">
          <div className="columns">
            <SelectField bind={fields.at("tool")} label="Tool" options={tools} unset="Choose a tool" />
            <SelectField bind={fields.at("agent")} label="Agent" options={agents} unset="None: the tool by itself" />
          </div>
          <Arguments bind={fields.at("arguments")} schema={details?.input_schema} />
          <div className="columns">
            <TextField bind={fields.at("user").at("id")} label="User ID" code placeholder="Anonymous" />
            <ParsedField bind={fields.at("user").at("claims")} codec={jsonObject} label="Claims" placeholder="{}" />
          </div>
          <Setting test={fields} />
        </Section>
        <Section
          plain
          title="The records"
          description="What each read of a fact gets. One that is missing fails the test."
        >
          <Rows bind={fields.at("reads")} noun="read" blank={{}}>
            {(read) => (
              <>
                <div className="columns">
                  <SelectField bind={read.at("tool")} label="Read tool" options={tools} unset="Choose a tool" />
                  <ParsedField
                    bind={read.at("arguments")}
                    codec={jsonObject}
                    label="With the arguments"
                    placeholder="{}"
                  />
                </div>
                <ParsedField bind={read.at("result")} codec={json} label="Answers" rows={2} />
              </>
            )}
          </Rows>
        </Section>
        <Section plain title="The decision">
          <div className="columns">
            <SelectField bind={fields.at("expect")} label="Expected decision" options={decisions} />
          </div>
          <Check
            kind="switch"
            label="Also check which rules match"
            checked={Boolean(rules.value)}
            onChange={(on) => rules.set(on ? (result?.rules ?? []) : undefined)}
          />
          {rules.value && (
            <ParsedField
              bind={orEmpty(rules)}
              codec={lines}
              label="Exactly these rules"
              code
              rows={2}
              placeholder="None"
              hint="One name on each line."
            />
          )}
        </Section>
      </fieldset>
    </FormDialog>
  );
}

function Setting({ test }: { test: Lens<Test> }) {
  const [now, conversation] = [test.at("now"), test.at("conversation")];
  return (
    <Disclosure title="Time, channel and conversation" needed={Boolean(conversation.value) || now.faults.length > 0}>
      <div className="columns">
        <TextField bind={now} label="Time" code placeholder="Now, or 2026-05-15T15:00:00Z" />
        <SelectField bind={test.at("channel") as Lens<string>} label="Channel" options={channels} fallback="rest" />
        <ParsedField
          bind={conversation.at("labels")}
          codec={words}
          label="Labels so far"
          code
          placeholder="untrusted"
        />
        <ParsedField
          bind={conversation.at("calls")}
          codec={jsonObject as Codec<Record<string, number>>}
          label="Calls so far"
          placeholder='{"verify_identity": 1}'
        />
      </div>
      <SwitchField bind={conversation.at("new_address")} label="The call fetches an address that no message held" />
    </Disclosure>
  );
}
