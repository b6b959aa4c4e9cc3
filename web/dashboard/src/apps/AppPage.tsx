import { queryOptions, useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useParams, useSearch } from "@tanstack/react-router";
import { useCan } from "../access/session";
import { cache } from "../api/cache";
import { api, body, named } from "../api/client";
import { replace } from "../api/objects";
import type { App } from "../api/types";
import { Lens } from "../form/lens";
import { SaveBar } from "../form/SaveBar";
import { useEditor } from "../form/useEditor";
import { DeleteButton } from "../ui/actions";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Tabs, tabIn } from "../ui/Tabs";
import { toast } from "../ui/toast";
import { AppIdentity } from "./AppIdentity";
import { AppearanceSection, AppSettings, EmbedSection } from "./AppSettings";
import { AppTools } from "./AppTools";
import { Preview } from "./Preview";

const tabs = { widget: "Widget", settings: "Settings", tools: "Tools", identity: "Identity" };

function tabOf(field: string): keyof typeof tabs {
  if (field.startsWith("appearance")) return "widget";
  if (field.startsWith("tools")) return "tools";
  return field.startsWith("identity") ? "identity" : "settings";
}

const readApp = (name: string) => body(api.GET("/api/v1/apps/{name}", named(name)));

const appQuery = (name: string) => queryOptions({ queryKey: ["app", name], queryFn: () => readApp(name) });

export function AppPage() {
  const { name } = useParams({ from: "/app/apps/$name" });
  const navigate = useNavigate();
  const canWrite = useCan("write");
  const query = useQuery(appQuery(name));

  async function remove() {
    await api.DELETE("/api/v1/apps/{name}", named(name));
    await navigate({ to: "/apps", ignoreBlocker: true });
  }

  return (
    <Page
      title={name}
      parent={<Link to="/apps">Apps</Link>}
      description={query.data && `Publishes the agent ${query.data.agent}.`}
      actions={
        query.data &&
        canWrite && (
          <DeleteButton verb="Delete" what={name} onConfirm={remove}>
            The widget stops working on every site that has it. Its conversations are kept.
          </DeleteButton>
        )
      }
    >
      <Loaded query={query}>{(app) => <AppEditor key={name} stored={app} />}</Loaded>
    </Page>
  );
}

function AppEditor({ stored }: { stored: App }) {
  const navigate = useNavigate({ from: "/apps/$name" });
  const tab = tabIn(tabs, useSearch({ from: "/app/apps/$name" }).tab);
  const canWrite = useCan("write");
  const editor = useEditor(stored, async (value, base) => {
    const saved = await replace("apps", base, value);
    cache.setQueryData(appQuery(saved.name).queryKey, saved);
    toast("Saved");
    if (saved.name !== base.name)
      await navigate({ params: { name: saved.name }, search: { tab }, replace: true, ignoreBlocker: true });
    return saved;
  });
  const app = new Lens(editor.value, editor.update, editor.faults);

  return (
    <>
      <Tabs
        label="Parts of the app"
        tabs={tabs}
        selected={tab}
        flagged={editor.faults.map(({ field }) => tabOf(field))}
        onSelect={(tab) => navigate({ search: { tab }, replace: true })}
      >
        <div className="with-aside">
          <div className="stack">
            {tab === "widget" && <EmbedSection app={stored} />}
            <fieldset className="stack" disabled={!canWrite}>
              {tab === "widget" && <AppearanceSection appearance={app.at("appearance")} />}
              {tab === "settings" && <AppSettings app={app} stored={stored} />}
              {tab === "tools" && <AppTools tools={app.at("tools")} />}
              {tab === "identity" && <AppIdentity app={app} name={stored.name} dirty={editor.dirty} />}
            </fieldset>
          </div>
          <Preview publicKey={stored.public_key ?? ""} appearance={editor.value.appearance} />
        </div>
      </Tabs>
      {canWrite && <SaveBar editor={editor} noun="app" readLatest={() => readApp(stored.name)} />}
    </>
  );
}
