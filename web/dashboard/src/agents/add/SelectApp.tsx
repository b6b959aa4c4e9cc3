import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { Boxes, FileUp } from "lucide-react";
import { useState } from "react";
import { useSession } from "../../access/session";
import { connectorsQuery, importsQuery } from "../../api/queries";
import type { ImportedApi, Schemas } from "../../api/types";
import { matches } from "../../lib/format";
import { creatableTypes } from "../../tools/toolTypes";
import { Dialog } from "../../ui/Dialog";
import { SearchBox } from "../../ui/filters";
import { Section } from "../../ui/Page";
import { ErrorNotice, Loaded } from "../../ui/states";
import { ChoiceButton } from "./Step";

/** A connector, or an imported API. */
export type Source = Schemas["Connector"] | Pick<ImportedApi, "name" | "title">;

export type Choice = Source | "existing" | "import";

interface Props {
  agent: string;
  onChoose(choice: Choice): void;
  onClose(): void;
}

export function SelectApp({ agent, onChoose, onClose }: Props) {
  const navigate = useNavigate();
  const types = creatableTypes(useSession().tool_types);
  const connectors = useQuery(connectorsQuery);
  const imports = useQuery(importsQuery);
  const [search, setSearch] = useState<string>();
  return (
    <Dialog title="Select the app you want to connect" size="drawer" onClose={onClose}>
      <SearchBox label="Search apps" value={search} onChange={setSearch} />
      <ErrorNotice error={imports.error} />
      <Loaded query={connectors}>
        {(ready) => {
          const imported = (imports.data ?? []).map((app) => ({
            ...app,
            description: `Imported as ${app.name}.`,
          }));
          const apps = [...ready, ...imported].filter((app) => matches(search ?? "", app.title, app.description));
          if (apps.length === 0) return <p className="muted">No app matches. Import it, or call its endpoint.</p>;
          return (
            <div className="app-grid">
              {apps.map((app) => (
                <ChoiceButton
                  key={app.name + app.description}
                  title={app.title}
                  summary={app.description}
                  tile={[...app.title][0]}
                  onClick={() => onChoose(app)}
                />
              ))}
            </div>
          );
        }}
      </Loaded>
      <Section plain title="Your own">
        <div className="list">
          <ChoiceButton
            title="Add tools"
            summary="Pick toolboxes and tools that you have already."
            tile={<Boxes />}
            onClick={() => onChoose("existing")}
          />
          <ChoiceButton
            title="Import an API"
            summary="Turn an OpenAPI spec, a Postman collection or a GraphQL schema into tools."
            tile={<FileUp />}
            onClick={() => onChoose("import")}
          />
          {types.map(([type, { label, summary, icon: Icon }]) => (
            <ChoiceButton
              key={type}
              title={type === "http" ? "Custom HTTP Endpoint" : label}
              summary={summary}
              tile={<Icon />}
              onClick={() => navigate({ to: "/tools/new/$type", params: { type }, search: { agent } })}
            />
          ))}
        </div>
      </Section>
    </Dialog>
  );
}
