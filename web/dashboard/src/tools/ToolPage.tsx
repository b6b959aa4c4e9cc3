import { useQuery } from "@tanstack/react-query";
import { Link, useParams, useSearch } from "@tanstack/react-router";
import { toolQuery } from "../api/queries";
import { useObjectKey } from "../lib/hooks";
import { NotFoundPage } from "../shell/fallbacks";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { ToolEditor } from "./ToolEditor";
import { toolTypes } from "./toolTypes";

export function ToolPage() {
  const { name } = useParams({ from: "/app/tools/$name" });
  const query = useQuery(toolQuery(name));
  const { key, rename } = useObjectKey(name);
  if (query.data) return <ToolEditor key={key} stored={query.data} onRename={rename} />;
  return (
    <Page title={name} parent={<Link to="/tools">Tools</Link>}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

export function NewToolPage() {
  const { type } = useParams({ from: "/app/tools/new/$type" });
  const { toolbox, source } = useSearch({ from: "/app/tools/new/$type" });
  const { blank, from } = toolTypes[type] ?? {};
  if (!blank) return <NotFoundPage />;
  return <ToolEditor key={type} stored={{ name: "", type, toolbox, ...blank, ...(source && from?.(source)) }} />;
}
