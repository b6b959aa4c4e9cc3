import type { ReactNode } from "react";
import type { Schemas } from "../../api/types";
import { SelectField } from "../../form/choices";
import { lines, number } from "../../form/codecs";
import { GroupFaults } from "../../form/Field";
import { ParsedField, TextField } from "../../form/inputs";
import type { Lens } from "../../form/lens";
import { Section } from "../../ui/Page";

type Search = Schemas["WebSearch"];

const providers = { searxng: "SearXNG", brave: "Brave", tavily: "Tavily" };

interface SearchProps {
  search: Lens<Search>;
  /** Starts afresh, so that one provider is never sent another's key. */
  onProvider(provider: Search["provider"]): void;
  keyField: ReactNode;
}

export function SearchFields({ search, onProvider, keyField }: SearchProps) {
  const ownServer = search.value?.provider === "searxng";
  return (
    <>
      <div className="columns">
        <SelectField
          bind={search.at("provider")}
          label="Search with"
          options={providers}
          onChange={(provider = "searxng") => onProvider(provider)}
        />
        <ParsedField bind={search.at("max_results")} codec={number} label="Most results" placeholder="5" />
        {(ownServer || search.value?.url) && (
          <TextField
            bind={search.at("url")}
            label="Search server"
            code
            placeholder="https://search.example.com"
            hint={ownServer && "It needs json in search.formats."}
          />
        )}
        {!ownServer && keyField}
      </div>
      <GroupFaults of={search} />
    </>
  );
}

export function DomainsSection({ allow, deny }: { allow: Lens<string[]>; deny: Lens<string[]> }) {
  return (
    <Section title="Domains" description="One on each line. Each covers its subdomains, and a denial wins.">
      <div className="columns">
        <ParsedField bind={allow} codec={lines} label="Allowed domains" code rows={3} placeholder="Any public domain" />
        <ParsedField bind={deny} codec={lines} label="Denied domains" code rows={3} placeholder="None" />
      </div>
    </Section>
  );
}
