import { useCan } from "../access/session";
import { readAgent } from "../api/queries";
import type { Agent, Schemas } from "../api/types";
import { Check, SwitchField } from "../form/choices";
import { SecretField } from "../form/inputs";
import { Lens } from "../form/lens";
import { SaveBar } from "../form/SaveBar";
import { useEditor } from "../form/useEditor";
import { DomainsSection, SearchFields } from "../tools/input/webFields";
import { Section } from "../ui/Page";
import { Pill } from "../ui/Pill";
import { toast } from "../ui/toast";
import { saveAgent } from "./agents";
import { selects } from "./SelectionFields";

export function Capabilities({ stored }: { stored: Agent }) {
  const canWrite = useCan("write");
  const editor = useEditor(stored, async (value, base) => {
    const saved = await saveAgent(value, base);
    toast("Saved");
    return saved;
  });
  const capabilities = new Lens(editor.value, editor.update, editor.faults).at("capabilities");
  const { web_search = false, read_pages } = capabilities.value ?? {};
  const search = capabilities.at("search");
  const storedSearch = stored.capabilities?.search;

  function switchSearch(on: boolean) {
    capabilities.at("web_search").set(on || undefined);
    search.set(storedSearch ?? (on ? { provider: "searxng" } : undefined));
  }

  return (
    <>
      <fieldset className="stack readable" disabled={!canWrite}>
        <Section
          title="Capabilities"
          description="Built in, and not counted among the custom tools. Their calls are in the same log."
        >
          <Check
            kind="switch"
            label="Web search"
            hint="Finds pages through SearXNG, Brave or Tavily."
            checked={web_search}
            onChange={switchSearch}
          />
          {web_search && (
            <SearchFields
              search={search as Lens<Schemas["WebSearch"]>}
              onProvider={(provider) => search.set({ provider, max_results: search.value?.max_results })}
              keyField={
                <SecretField
                  bind={search.at("api_key")}
                  label="API key"
                  stored={storedSearch?.provider === search.value?.provider}
                />
              }
            />
          )}
          <SwitchField
            bind={capabilities.at("read_pages")}
            label="Read web pages"
            hint="Public pages and PDFs, without running their scripts."
          />
          <SwitchField
            bind={capabilities.at("create_documents")}
            label="Create documents"
            hint="Markdown, HTML or CSV that only that conversation can download."
          />
          <SwitchField
            bind={capabilities.at("code_execution")}
            label="Code execution"
            disabled
            hint="Disabled: Toolcrib has no sandbox that could run a model's code safely beside your credentials."
          />
        </Section>
        {(web_search || read_pages) && (
          <DomainsSection allow={capabilities.at("allow_domains")} deny={capabilities.at("deny_domains")} />
        )}
        <Section title="Managed by Toolcrib">
          <Managed name="tool_history" on summary="Reads any part of a result that was too long to send whole." />
          <Managed
            name="search_tools"
            on={selects(stored.selection)}
            summary="Finds attached tools that selection left out. It is on when selection is vector or hybrid."
          />
        </Section>
      </fieldset>
      <SaveBar editor={editor} noun="agent" readLatest={() => readAgent(stored.name)} />
    </>
  );
}

const Managed = ({ name, on, summary }: { name: string; on: boolean; summary: string }) => (
  <div className="row">
    <span className="grow lines">
      <span className="name">{name}</span>
      <span className="muted">{summary}</span>
    </span>
    <Pill tone={on ? "green" : undefined}>{on ? "On" : "Off"}</Pill>
  </div>
);
