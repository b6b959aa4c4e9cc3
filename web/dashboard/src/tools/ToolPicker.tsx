import { useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight, Wrench } from "lucide-react";
import { useState } from "react";
import { toolsQuery } from "../api/queries";
import type { ToolSummary } from "../api/types";
import { Check } from "../form/choices";
import { FormDialog } from "../form/Form";
import { useForm } from "../form/useForm";
import { formatCount, matches, plural } from "../lib/format";
import { Button, IconButton } from "../ui/Button";
import { SearchBox } from "../ui/filters";
import { Empty, Loaded, NoMatches } from "../ui/states";

interface Props {
  title: string;
  /** Leaves out the tools that are there already. */
  offers(tool: ToolSummary): boolean;
  note?: string;
  onAdd(names: string[]): Promise<unknown>;
  onClose(): void;
}

const batch = 50;

/** Ticks whole toolboxes, some of their tools, or tools that are in none. */
export function ToolPicker({ title, offers, note, onAdd, onClose }: Props) {
  const query = useQuery({ ...toolsQuery, staleTime: 0 });
  const [search, setSearch] = useState<string>();
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const form = useForm({}, () => onAdd([...ticked]).then(onClose));

  function tick(tools: ToolSummary[], on: boolean) {
    const next = new Set(ticked);
    for (const { name } of tools) next[on ? "add" : "delete"](name);
    setTicked(next);
  }

  return (
    <FormDialog
      title={title}
      size="wide"
      form={form}
      action={ticked.size > 0 ? `Add ${plural(ticked.size, "tool")}` : "Add"}
      disabled={ticked.size === 0}
      onClose={onClose}
    >
      {note && <p className="muted">{note}</p>}
      <SearchBox label="Search tools" value={search} onChange={setSearch} />
      <Loaded query={query}>
        {(all) => {
          const tools = all.filter(
            (tool) => offers(tool) && matches(search ?? "", tool.name, tool.description, tool.toolbox),
          );
          if (tools.length === 0) {
            return search ? (
              <NoMatches what="tools" />
            ) : (
              <Empty icon={Wrench} title="There are no more tools to add">
                Create one on the Tools page.
              </Empty>
            );
          }
          const groups = [...Map.groupBy(tools, (tool) => tool.toolbox ?? "")].sort(
            ([a], [b]) => Number(!a) - Number(!b) || a.localeCompare(b),
          );
          const roomy = tools.length <= batch || groups.length === 1;
          return (
            <div className="list">
              {groups.map(([toolbox, members]) => (
                <PickerGroup
                  key={`${toolbox} ${roomy}`}
                  toolbox={toolbox}
                  tools={members}
                  startOpen={roomy}
                  ticked={ticked}
                  onTick={tick}
                />
              ))}
            </div>
          );
        }}
      </Loaded>
    </FormDialog>
  );
}

interface GroupProps {
  toolbox: string;
  tools: ToolSummary[];
  startOpen: boolean;
  ticked: ReadonlySet<string>;
  onTick(tools: ToolSummary[], on: boolean): void;
}

function PickerGroup({ toolbox, tools, startOpen, ticked, onTick }: GroupProps) {
  const [shown, setShown] = useState(startOpen ? batch : 0);
  const label = toolbox || "Not in a toolbox";
  const count = tools.filter(({ name }) => ticked.has(name)).length;
  return (
    <div className="picker-group">
      <div className="row strong">
        <Check
          label={label}
          checked={count === tools.length}
          mixed={count > 0 && count < tools.length}
          onChange={(on) => onTick(tools, on)}
        />
        <span className="push hint">
          {count > 0 && `${formatCount(count)} of `}
          {plural(tools.length, "tool")}
        </span>
        <IconButton
          icon={shown ? ChevronDown : ChevronRight}
          label={`Tools in ${toolbox || "no toolbox"}`}
          aria-expanded={shown > 0}
          onClick={() => setShown(shown ? 0 : batch)}
        />
      </div>
      {tools.slice(0, shown).map((tool) => (
        <div key={tool.name} className="row picker-tool">
          <Check label={tool.name} checked={ticked.has(tool.name)} onChange={(on) => onTick([tool], on)} />
          <span className="grow muted truncate">{tool.description}</span>
        </div>
      ))}
      {shown > 0 && shown < tools.length && (
        <div className="picker-tool">
          <Button small onClick={() => setShown(shown + batch)}>
            Show more
          </Button>
        </div>
      )}
    </div>
  );
}
