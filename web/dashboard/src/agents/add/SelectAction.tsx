import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { toolsQuery } from "../../api/queries";
import type { Schemas, ToolSummary } from "../../api/types";
import { freeName, matches } from "../../lib/format";
import { SafetyPill, safetyOf } from "../../tools/vocabulary";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { SearchBox } from "../../ui/filters";
import { Pill } from "../../ui/Pill";
import { Loaded, NoMatches } from "../../ui/states";
import type { Source } from "./SelectApp";
import { ChoiceButton, type Picked, type StepProps } from "./Step";

interface Props extends StepProps {
  app: Source;
  attached: ReadonlySet<string | undefined>;
  /** An imported API's action is the name of its tool. */
  onPick(action: Picked | string): void;
}

const batch = 50;

function draft(connector: Schemas["Connector"], action: Schemas["Action"], tools: ToolSummary[]): Picked {
  const taken = tools.map(({ name }) => name);
  return {
    trail: `${connector.title} › ${action.title}`,
    connector,
    tool: {
      name: freeName(`${connector.name}_${action.name}`, taken),
      description: action.description,
      connector: { app: connector.name, action: action.name },
      auth: { type: "connection" },
    },
  };
}

export function SelectAction({ app, attached, onPick, onBack, onClose }: Props) {
  const query = useQuery({ ...toolsQuery, staleTime: 0 });
  const [search, setSearch] = useState<string>();
  const [shown, setShown] = useState(batch);
  const actionsOf = (tools: ToolSummary[]) =>
    "actions" in app
      ? app.actions.map((action) => ({
          title: action.title,
          summary: action.description,
          badge: <SafetyPill safety={safetyOf(action)} />,
          onClick: () => onPick(draft(app, action, tools)),
        }))
      : tools
          .filter(({ toolbox }) => toolbox === app.name)
          .map(({ name, description, safety }) => ({
            title: name,
            summary: description,
            badge: attached.has(name) ? <Pill>Added</Pill> : <SafetyPill safety={safety} />,
            disabled: attached.has(name),
            onClick: () => onPick(name),
          }));
  return (
    <Dialog title="Select an action" size="drawer" onClose={onClose} footer={<Button onClick={onBack}>Back</Button>}>
      <p className="muted">{app.title}</p>
      <SearchBox label="Search actions" value={search} onChange={setSearch} />
      <Loaded query={query}>
        {(tools) => {
          const actions = actionsOf(tools).filter(({ title, summary }) => matches(search ?? "", title, summary));
          if (actions.length === 0) return <NoMatches what="actions" />;
          return (
            <>
              <div className="list">
                {actions.slice(0, shown).map((action) => (
                  <ChoiceButton key={action.title} {...action} />
                ))}
              </div>
              {shown < actions.length && <Button onClick={() => setShown(shown + batch)}>Show more</Button>}
            </>
          );
        }}
      </Loaded>
    </Dialog>
  );
}
