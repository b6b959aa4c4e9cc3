import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import { Form } from "../form/Form";
import { TextField } from "../form/inputs";
import { UserFields } from "../form/UserFields";
import { useForm } from "../form/useForm";
import { asObject } from "../lib/json";
import { BoundTools } from "../operate/BoundTools";
import { Button } from "../ui/Button";
import { Section } from "../ui/Page";
import { Notice } from "../ui/states";

export function BindPreview({ agent, unsaved }: { agent: string; unsaved: boolean }) {
  const form = useForm({} as Schemas["BindRequest"], (request) =>
    body(api.POST("/api/v1/agents/{agent}/bind", { params: { path: { agent } }, body: request })),
  );
  const { result } = form;
  const footer = (
    <>
      <p className="grow hint">{unsaved && "Uses the saved settings."}</p>
      <Button type="submit" busy={form.pending}>
        Show tools
      </Button>
    </>
  );
  return (
    <aside className="aside" aria-label="Selection preview">
      <Section title="What a message would bind" description="The tools that the model would see. No model is called.">
        <Form form={form} footer={footer}>
          <TextField bind={form.fields.at("message")} label="Sample message" placeholder="I want my money back" />
          <UserFields bind={form.fields.at("user")} />
        </Form>
        {result?.warning && <Notice tone="amber">{result.warning}</Notice>}
        {result && (
          <BoundTools
            bound={result.tools.map((tool) => String(asObject(tool).name))}
            unbound={result.unbound.length}
            withheld={result.withheld}
          />
        )}
      </Section>
    </aside>
  );
}
