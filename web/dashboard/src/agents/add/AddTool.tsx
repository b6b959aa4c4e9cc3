import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { toolQuery } from "../../api/queries";
import type { Agent, ImportedApi, Tool } from "../../api/types";
import { ImportDrawer } from "../../imports/ImportDrawer";
import { ToolPicker } from "../../tools/ToolPicker";
import { Dialog } from "../../ui/Dialog";
import { Loaded } from "../../ui/states";
import { attachTools } from "../agents";
import { ConfigureStep } from "./ConfigureStep";
import { ConnectionStep } from "./ConnectionStep";
import { SelectAction } from "./SelectAction";
import { type Choice, SelectApp } from "./SelectApp";
import type { Picked, StepProps } from "./Step";

/** The drawer that leads from an app to a tool that the agent has. */
export function AddTool({ agent, onClose }: { agent: Agent; onClose(): void }) {
  const [choice, setChoice] = useState<Choice>();
  const [picked, setPicked] = useState<Picked | string>();
  const attached = new Set(agent.tools?.map(({ name }) => name));
  const attach = (names: string[]) => attachTools(agent.name, names);

  if (!choice) return <SelectApp agent={agent.name} onChoose={setChoice} onClose={onClose} />;
  if (choice === "existing")
    return <ToolPicker title="Add tools" offers={({ name }) => !attached.has(name)} onAdd={attach} onClose={onClose} />;
  if (choice === "import") return <ImportDrawer onImported={setChoice} onClose={() => setChoice(undefined)} />;
  if (!picked)
    return (
      <SelectAction
        app={choice}
        attached={attached}
        onPick={setPicked}
        onBack={() => setChoice(undefined)}
        onClose={onClose}
      />
    );
  const step = { agent: agent.name, onBack: () => setPicked(undefined), onClose };
  return typeof picked === "string" ? (
    <ImportedTool {...step} app={choice} name={picked} />
  ) : (
    <LastSteps {...step} picked={picked} />
  );
}

type Props = StepProps & { agent: string };

function ImportedTool({ app, name, ...step }: Props & { app: Pick<ImportedApi, "title">; name: string }) {
  const query = useQuery({ ...toolQuery(name), gcTime: 0 });
  if (query.data) return <LastSteps {...step} picked={{ trail: `${app.title} › ${name}`, tool: query.data }} />;
  return (
    <Dialog title={app.title} size="drawer" onClose={step.onClose}>
      <Loaded query={query}>{() => null}</Loaded>
    </Dialog>
  );
}

function LastSteps({ picked: first, agent, onBack, onClose }: Props & { picked: Picked }) {
  const [picked, setPicked] = useState(first);
  const needsConnection = first.tool.auth?.type === "connection";
  const [connected, setConnected] = useState(!needsConnection);
  function next(tool: Tool) {
    setPicked({ ...picked, tool });
    setConnected(true);
  }
  return connected ? (
    <ConfigureStep
      agent={agent}
      picked={picked}
      onBack={needsConnection ? () => setConnected(false) : onBack}
      onClose={onClose}
    />
  ) : (
    <ConnectionStep picked={picked} onNext={next} onBack={onBack} onClose={onClose} />
  );
}
