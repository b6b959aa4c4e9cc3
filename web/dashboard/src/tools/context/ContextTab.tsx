import { ConnectionPicker } from "../../connections/ConnectionPicker";
import { lines } from "../../form/codecs";
import { ParsedField } from "../../form/inputs";
import { Section } from "../../ui/Page";
import type { TypeFormProps } from "../toolTypes";
import { EmbeddingsSection } from "./EmbeddingsSection";
import { IdentitySection } from "./IdentitySection";
import { LabelsSection } from "./LabelsSection";
import { LearnedRequests } from "./LearnedRequests";
import { RedactionSection } from "./RedactionSection";
import { ResponseSection } from "./ResponseSection";
import { WidgetSection } from "./WidgetSection";

export function ContextTab({ tool, stored, labels }: TypeFormProps & { labels: string[] }) {
  return (
    <>
      <IdentitySection tool={tool} />
      {tool.value?.auth?.type === "connection" && (
        <Section title="Account" description="Whose credentials the tool acts with.">
          <ConnectionPicker auth={tool.at("auth")} />
        </Section>
      )}
      <Section
        title="Examples"
        description="Requests that this tool answers. They help an agent with many tools to find it."
      >
        <ParsedField
          bind={tool.at("examples")}
          codec={lines}
          label="Example requests"
          hideLabel
          rows={3}
          placeholder="Where is my parcel?"
          hint="One on each line, up to 100."
        />
        {stored.version && <LearnedRequests tool={stored.name} />}
      </Section>
      <ResponseSection output={tool.at("output")} stored={stored} />
      <LabelsSection bind={tool.at("output").at("labels")} automatic={labels} />
      <RedactionSection output={tool.at("output")} stored={stored.output} />
      <WidgetSection widget={tool.at("widget")} name={tool.value?.name} />
      {stored.version && <EmbeddingsSection tool={stored.name} />}
    </>
  );
}
