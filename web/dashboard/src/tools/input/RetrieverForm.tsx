import { Link } from "@tanstack/react-router";
import { useNames } from "../../api/queries";
import { SelectField } from "../../form/choices";
import { number } from "../../form/codecs";
import { GroupFaults } from "../../form/Field";
import { ParsedField } from "../../form/inputs";
import { summariesQuery } from "../../knowledge/knowledge";
import { Section } from "../../ui/Page";
import type { TypeFormProps } from "../toolTypes";

export function RetrieverForm({ tool }: TypeFormProps) {
  const bases = useNames(summariesQuery);
  const retriever = tool.at("retriever");
  return (
    <Section title="Retriever" description="Whoever can call the tool can read all of the knowledge base.">
      <div className="columns">
        <SelectField
          bind={retriever.at("knowledge_base")}
          label="Knowledge base"
          options={bases}
          unset="Choose one"
          hint={
            <>
              Add documents under <Link to="/knowledge">Knowledge bases</Link>.
            </>
          }
        />
        <ParsedField
          bind={retriever.at("max_results")}
          codec={number}
          label="Most passages"
          placeholder="5"
          hint="Up to 20."
        />
      </div>
      <GroupFaults of={retriever} />
    </Section>
  );
}
