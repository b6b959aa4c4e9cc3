import { useQuery } from "@tanstack/react-query";
import { providersQuery } from "../api/queries";
import type { Schemas } from "../api/types";
import { Radios, SelectField } from "../form/choices";
import { number } from "../form/codecs";
import { ParsedField } from "../form/inputs";
import type { Lens } from "../form/lens";

const modeHints = {
  all: "The model sees every attached tool. Best up to a few dozen.",
  hybrid: "Picks tools for each message by keywords and embeddings, or by keywords alone.",
  vector: "Picks tools for each message by embeddings of their descriptions.",
};

export const selects = (selection: Schemas["Selection"] | undefined) => (selection?.mode ?? "all") !== "all";

export function SelectionFields({ selection }: { selection: Lens<Schemas["Selection"]> }) {
  return (
    <>
      <Radios
        label="Mode"
        options={{ all: "All", hybrid: "Hybrid", vector: "Vector" }}
        hints={modeHints}
        value={selection.value?.mode ?? "all"}
        onChange={(chosen) => selection.at("mode").set(chosen)}
      />
      {selects(selection.value) && (
        <div className="columns">
          <ParsedField
            bind={selection.at("max_tools")}
            codec={number}
            label="Most tools to bind"
            placeholder="20"
            hint="Pinned and built-in tools come on top."
          />
          <EmbedderField bind={selection.at("provider")} />
        </div>
      )}
    </>
  );
}

export function EmbedderField({ bind }: { bind: Lens<string> }) {
  const embedders = useQuery(providersQuery).data?.filter((provider) => provider.embedding_model) ?? [];
  return (
    <SelectField
      bind={bind}
      label="Embeddings from"
      options={embedders.map(({ name }) => name)}
      unset={embedders.length > 0 ? "The first that has them" : "No embedding provider"}
    />
  );
}
