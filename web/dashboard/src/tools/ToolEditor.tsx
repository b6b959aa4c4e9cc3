import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import { useCan } from "../access/session";
import { changeTools } from "../agents/agents";
import { cache } from "../api/cache";
import { api, body, named } from "../api/client";
import { replace } from "../api/objects";
import { toolQuery } from "../api/queries";
import type { Tool } from "../api/types";
import { Lens } from "../form/lens";
import { SaveBar } from "../form/SaveBar";
import { useEditor } from "../form/useEditor";
import { ChangeNotice } from "../mcp/changes";
import { Vocabulary } from "../policy/Vocabulary";
import { Page } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { Notice } from "../ui/states";
import { Tabs, tabIn } from "../ui/Tabs";
import { toast } from "../ui/toast";
import { ContextTab } from "./context/ContextTab";
import { ControlsTab } from "./controls/ControlsTab";
import { InputTab } from "./input/InputTab";
import { ToolActions } from "./ToolActions";
import { TestPanel } from "./test/TestPanel";
import { typeLabel } from "./toolTypes";
import { useChecks } from "./useChecks";
import { SafetyPill, safetyOf } from "./vocabulary";

const tabs = { input: "Input", controls: "Controls", context: "Context" };

function tabOf(field: string, isNew: boolean): keyof typeof tabs {
  if (/^(safety|read_only|controls|output\.require)\b/.test(field)) return "controls";
  if (/^(name|description|toolbox)\b/.test(field)) return isNew ? "input" : "context";
  return /^(examples|output|widget)\b/.test(field) ? "context" : "input";
}

/** Edits a tool, or creates one when `stored` has no version. */
export function ToolEditor({ stored, onRename }: { stored: Tool; onRename?(name: string): void }) {
  const navigate = useNavigate();
  const { tab: wanted, agent } = useSearch({ strict: false });
  const tab = tabIn(tabs, wanted);
  const canWrite = useCan("write");
  const isNew = !stored.version;

  const editor = useEditor(stored, async (value, base) => {
    const saved = await (isNew ? body(api.POST("/api/v1/tools", { body: value })) : replace("tools", base, value));
    cache.setQueryData(toolQuery(saved.name).queryKey, saved);
    toast(isNew ? "Tool created" : "Saved");
    if (isNew && agent) {
      await changeTools(agent, (tools) => [...tools, { name: saved.name }]).then(
        () => toast(`Tool created, and added to ${agent}`),
        (error: Error) => toast(`Tool created, but not added to ${agent}: ${error.message}`),
      );
    }
    if (isNew || saved.name !== base.name) {
      onRename?.(saved.name);
      await navigate({
        to: "/tools/$name",
        params: { name: saved.name },
        search: { tab },
        replace: true,
        ignoreBlocker: true,
      });
    }
    return saved;
  });
  const checks = useChecks(editor.value, stored);
  const faults = [...editor.faults, ...checks.faults];
  const tool = new Lens(editor.value, editor.update, faults);

  return (
    <Page
      title={isNew ? "New tool" : stored.name}
      parent={<Link to="/tools">Tools</Link>}
      badges={
        <>
          <Pill>{typeLabel(stored.type ?? "")}</Pill>
          {!isNew && <SafetyPill safety={checks.safety ?? safetyOf(stored)} />}
        </>
      }
      description={isNew && agent ? `It will be added to ${agent}.` : stored.description}
      actions={!isNew && <ToolActions tool={stored} />}
    >
      {(stored.mcp ?? stored.function)?.changed ? (
        <ChangeNotice name={stored.name} by={stored.mcp ? "server" : "worker"} />
      ) : (
        checks.unusable && <Notice tone="amber">No agent can use this tool: {checks.unusable}</Notice>
      )}
      <Tabs
        label="Parts of the tool"
        tabs={tabs}
        selected={tab}
        flagged={faults.map(({ field }) => tabOf(field, isNew))}
        onSelect={(chosen) =>
          navigate({ to: ".", search: (others: object) => ({ ...others, tab: chosen }), replace: true })
        }
      >
        <div className="with-aside">
          <fieldset className="stack" disabled={!canWrite}>
            <Vocabulary schema={checks.schema} claims={checks.claims} facts={editor.value.controls?.facts}>
              {tab === "input" && <InputTab tool={tool} stored={stored} schema={checks.schema} />}
              {tab === "controls" && (
                <ControlsTab tool={tool} stored={stored} schema={checks.schema} agents={checks.agents} />
              )}
              {tab === "context" && <ContextTab tool={tool} stored={stored} labels={checks.labels} />}
            </Vocabulary>
          </fieldset>
          {canWrite && (
            <aside className="aside" aria-label="Test">
              <TestPanel
                tool={editor.value}
                save={editor.dirty ? () => editor.saving.mutateAsync(editor.value) : undefined}
                schema={checks.schema}
                claims={checks.claims}
              />
            </aside>
          )}
        </div>
      </Tabs>
      {canWrite && (
        <SaveBar
          editor={editor}
          noun="tool"
          readLatest={() => body(api.GET("/api/v1/tools/{name}", named(stored.name)))}
        />
      )}
    </Page>
  );
}
