import { Play } from "lucide-react";
import { useState } from "react";
import { api, body, named } from "../../api/client";
import type { Schemas, Tool } from "../../api/types";
import { Confirm } from "../../form/Confirm";
import { Form } from "../../form/Form";
import { UserFields } from "../../form/UserFields";
import { useForm } from "../../form/useForm";
import { isCartAction } from "../../shopify/stores";
import { Button } from "../../ui/Button";
import { Section } from "../../ui/Page";
import { isRead } from "../vocabulary";
import { Arguments } from "./Arguments";
import { Outcome } from "./Outcome";
import { RequestPreview } from "./RequestPreview";

interface Test {
  request?: Schemas["Preview"];
  /** Set while a write waits for the builder's word. */
  send?(): Promise<void>;
  call?: string;
}

interface Props {
  tool: Tool;
  /** Set while there are changes, which a test saves first. */
  save?(): Promise<Tool>;
  /** Whose entry for the tool holds too. */
  agent?: string;
  schema: unknown;
  claims: string[];
}

export function TestPanel({ tool: shown, save, agent, schema, claims }: Props) {
  const [test, setTest] = useState<Test>({});
  const isNew = !shown.version;

  const form = useForm<Schemas["Trial"], void>({}, async (typed) => {
    setTest({});
    const [tool, trial] = [save ? await save() : shown, { ...typed, agent }];
    const { request, error } = await body(
      api.POST("/api/v1/tools/{name}/dry_run", { ...named(tool.name), body: { ...trial, channel: "test" } }),
    );
    const { safety } = await body(api.GET("/api/v1/tools/{name}/details", named(tool.name)));
    const inPage = tool.event || (tool.shopify && isCartAction(tool.shopify.action));
    async function send() {
      // An event is answered in this panel, and steps are followed here, so neither is waited for.
      const params = { path: { name: tool.name }, query: { wait: inPage || tool.workflow ? "0s" : undefined } };
      const call = await body(api.POST("/api/v1/tools/{name}/test", { params, body: trial }));
      setTest({ request, call: call.id });
    }
    if (inPage || isRead(safety)) await send();
    else if (request || !error || error.code === "CONNECTION_REQUIRED") setTest({ request, send });
    else throw new Error(error.message);
  });

  const footer = (
    <>
      <p className="grow hint">{isNew ? "Create the tool to test it." : save && "Saves your changes first."}</p>
      <Button type="submit" variant="primary" icon={Play} busy={form.pending} disabled={isNew}>
        Run test
      </Button>
    </>
  );
  return (
    <>
      <Section
        plain={Boolean(agent)}
        title="Test"
        description="A real call, through the same controls and outbound guard as an agent's."
      >
        <Form form={form} footer={footer}>
          <Arguments bind={form.fields.at("arguments")} schema={schema} />
          <UserFields
            bind={form.fields.at("user")}
            needed={claims.length > 0 || shown.auth?.type === "end_user_token" || shown.auth?.end_user}
          />
        </Form>
        {test.call && test.request && <RequestPreview request={test.request} />}
        {test.call && <Outcome id={test.call} hasSteps={Boolean(shown.workflow)} />}
      </Section>
      {test.send && (
        <Confirm
          title="Send this request?"
          action="Send request"
          onConfirm={test.send}
          onClose={() => setTest((now) => ({ ...now, send: undefined }))}
        >
          <p>This tool writes, so the test may change real data.</p>
          {test.request && <RequestPreview request={test.request} />}
        </Confirm>
      )}
    </>
  );
}
