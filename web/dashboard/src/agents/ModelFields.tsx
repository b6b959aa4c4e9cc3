import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { providersQuery } from "../api/queries";
import type { Schemas } from "../api/types";
import { SelectField } from "../form/choices";
import { TextField } from "../form/inputs";
import type { Lens } from "../form/lens";
import { LoadedList, Notice } from "../ui/states";

export function ModelFields({ model }: { model: Lens<Schemas["Model"]> }) {
  const query = useQuery(providersQuery);
  const provider = model.at("provider");
  return (
    <LoadedList
      query={query}
      empty={
        <Notice>
          To chat, an agent needs a model:{" "}
          <Link to="/settings/{-$section}" params={{ section: "providers" }}>
            add a provider
          </Link>
          . REST and MCP calls need none.
        </Notice>
      }
    >
      {(providers) => (
        <div className="columns">
          <SelectField
            bind={provider}
            label="Provider"
            unset="No model"
            options={providers.map(({ name }) => name)}
            onChange={(name) => (name ? provider.set(name) : model.set(undefined))}
          />
          {model.value && (
            <TextField bind={model.at("name")} label="Model name" code hint="As the provider spells it." />
          )}
        </div>
      )}
    </LoadedList>
  );
}
