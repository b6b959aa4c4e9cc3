import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams } from "@tanstack/react-router";
import { Pencil, Wrench } from "lucide-react";
import { useState } from "react";
import { useCan } from "../access/session";
import { api, body, named } from "../api/client";
import { pastTests, removeObject } from "../api/objects";
import { toolsQuery } from "../api/queries";
import type { Toolbox } from "../api/types";
import { matches, plural } from "../lib/format";
import { NewToolButton } from "../tools/NewToolButton";
import { ToolPicker } from "../tools/ToolPicker";
import { ToolTable } from "../tools/ToolTable";
import { DeleteButton } from "../ui/actions";
import { Button, IconButton } from "../ui/Button";
import { Opener } from "../ui/Dialog";
import { SearchBox } from "../ui/filters";
import { Page } from "../ui/Page";
import { Empty, Loaded, NoMatches } from "../ui/states";
import { ToolboxDialog } from "./ToolboxDialog";

export function ToolboxPage() {
  const { name } = useParams({ from: "/app/toolboxes/$name" });
  const canWrite = useCan("write");
  const query = useQuery({
    queryKey: ["toolbox", name],
    queryFn: () => body(api.GET("/api/v1/toolboxes/{name}", named(name))),
  });
  return (
    <Page
      title={name}
      parent={<Link to="/toolboxes">Toolboxes</Link>}
      description={query.data?.description}
      actions={canWrite && query.data && <Actions toolbox={query.data} />}
    >
      <Loaded query={query}>{() => <Members toolbox={name} />}</Loaded>
    </Page>
  );
}

function Actions({ toolbox }: { toolbox: Toolbox }) {
  const { name } = toolbox;
  const navigate = useNavigate();
  async function remove() {
    await removeObject("toolboxes", name);
    await navigate({ to: "/toolboxes" });
  }
  return (
    <>
      <Opener button={(open) => <IconButton icon={Pencil} label="Edit toolbox" onClick={open} />}>
        {(close) => <ToolboxDialog stored={toolbox} onClose={close} />}
      </Opener>
      <DeleteButton verb="Delete" what={name} onConfirm={remove}>
        Its tools are kept, in no toolbox, and stay with their agents.
      </DeleteButton>
      <Opener button={(open) => <Button onClick={open}>Add existing tools</Button>}>
        {(close) => (
          <ToolPicker
            title="Add existing tools"
            note="A tool is in one toolbox at a time, so these move here."
            offers={(tool) => tool.toolbox !== name}
            onAdd={(tools) =>
              pastTests((force) =>
                api.POST("/api/v1/toolboxes/{name}/tools", {
                  params: { path: { name }, query: { force } },
                  body: { tools },
                }),
              )
            }
            onClose={close}
          />
        )}
      </Opener>
      <NewToolButton toolbox={name} />
    </>
  );
}

function Members({ toolbox }: { toolbox: string }) {
  const query = useQuery(toolsQuery);
  const [search, setSearch] = useState<string>();
  return (
    <Loaded query={query}>
      {(all) => {
        const members = all.filter((tool) => tool.toolbox === toolbox);
        if (members.length === 0)
          return (
            <Empty icon={Wrench} title="This toolbox is empty">
              Add tools that you have, or create one that starts in it.
            </Empty>
          );
        const shown = members.filter((tool) => matches(search ?? "", tool.name, tool.description));
        return (
          <>
            <div className="toolbar">
              <SearchBox label="Search tools" value={search} onChange={setSearch} />
              <span className="muted push" role="status">
                {plural(shown.length, "tool")}
              </span>
            </div>
            {shown.length > 0 ? <ToolTable key={search} tools={shown} hideToolbox /> : <NoMatches what="tools" />}
          </>
        );
      }}
    </Loaded>
  );
}
