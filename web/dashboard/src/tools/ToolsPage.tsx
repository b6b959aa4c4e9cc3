import { useQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { Wrench } from "lucide-react";
import { toolsQuery } from "../api/queries";
import type { ToolSummary } from "../api/types";
import { matches, plural } from "../lib/format";
import { Filter, SearchBox } from "../ui/filters";
import { Page } from "../ui/Page";
import { Empty, LoadedList, NoMatches } from "../ui/states";
import { Workers } from "../workers/Workers";
import { NewToolButton } from "./NewToolButton";
import { ToolTable } from "./ToolTable";
import { typeLabel } from "./toolTypes";
import { safetyLevels } from "./vocabulary";

// No toolbox can have this name.
const noToolbox = "No toolbox";

export function ToolsPage() {
  const query = useQuery(toolsQuery);
  return (
    <Page
      title="Tools"
      description="What your agents can do, and the controls on each action."
      actions={<NewToolButton />}
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={Wrench} title="No tools yet">
            A tool is one request to one of your APIs. Choose New tool, and paste a curl command to start.
          </Empty>
        }
      >
        {(tools) => <FilteredTools tools={tools} />}
      </LoadedList>
      <Workers />
    </Page>
  );
}

function FilteredTools({ tools }: { tools: ToolSummary[] }) {
  const search = useSearch({ from: "/app/tools" });
  const navigate = useNavigate({ from: "/tools" });
  const filter = (name: keyof typeof search) => ({
    value: search[name],
    onChange: (value?: string) =>
      navigate({ search: (others: typeof search) => ({ ...others, [name]: value }), replace: true }),
  });
  const toolboxes = [...new Set(tools.map((tool) => tool.toolbox ?? noToolbox))].sort();
  const types = Object.fromEntries(tools.map(({ type }) => [type, typeLabel(type)]));
  const shown = tools.filter(
    (tool) =>
      (!search.toolbox || search.toolbox === (tool.toolbox ?? noToolbox)) &&
      (!search.type || search.type === tool.type) &&
      (!search.safety || search.safety === tool.safety) &&
      matches(search.q ?? "", tool.name, tool.description),
  );
  return (
    <>
      <div className="toolbar">
        <SearchBox label="Search tools" {...filter("q")} />
        <Filter label="Toolbox" all="All toolboxes" options={toolboxes} {...filter("toolbox")} />
        <Filter label="Type" all="All types" options={types} {...filter("type")} />
        <Filter<string> label="Safety" all="All safety levels" options={safetyLevels} {...filter("safety")} />
        <span className="muted push" role="status">
          {plural(shown.length, "tool")}
        </span>
      </div>
      {shown.length > 0 ? <ToolTable key={JSON.stringify(search)} tools={shown} /> : <NoMatches what="tools" />}
    </>
  );
}
