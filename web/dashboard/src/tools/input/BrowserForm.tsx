import type { Schemas, Tool } from "../../api/types";
import { Group, Radios, SwitchField } from "../../form/choices";
import { GroupFaults } from "../../form/Field";
import { SecretField } from "../../form/inputs";
import { Pairs } from "../../form/Pairs";
import { Section } from "../../ui/Page";
import type { TypeFormProps } from "../toolTypes";
import { AuthSection } from "./AuthSection";
import { DomainsSection, SearchFields } from "./webFields";

type Browser = Schemas["Browser"];

const hints = {
  fetch: "A page or a PDF as Markdown, with its links.",
  extract: "Named fields by CSS selector, tables and JSON-LD.",
  search: "Results from SearXNG, Brave or Tavily.",
};

export function BrowserForm({ tool, stored }: TypeFormProps) {
  const draft = tool.value as Tool;
  const [browser, auth] = [tool.at("browser"), tool.at("auth")];
  const { action = "fetch", allow_domains, deny_domains, render, allow_listed_addresses, search } = browser.value ?? {};
  const become = (settings: Browser, auth?: Tool["auth"]) =>
    tool.set({ ...draft, auth, browser: { allow_domains, deny_domains, ...settings } });
  const searchWith = (provider: Schemas["WebSearch"]["provider"]) =>
    become(
      { action: "search", search: { provider, max_results: search?.max_results } },
      provider === "searxng" ? undefined : { type: "api_key" },
    );
  const keyField = auth.value?.type === "api_key" && (
    <SecretField bind={auth.at("key")} label="API key" stored={stored.browser?.search?.provider === search?.provider} />
  );
  return (
    <>
      <Section
        title="Browser"
        description="A page's text is untrusted, so a write that follows it needs what its agent says."
      >
        <Radios
          label="Action"
          options={{ fetch: "Fetch", extract: "Extract", search: "Search" }}
          hints={hints}
          value={action}
          onChange={(action) =>
            action === "search" ? searchWith("searxng") : become({ action, render, allow_listed_addresses })
          }
        />
        {action === "extract" && (
          <Group label="Fields">
            <p className="hint">
              Each has a CSS selector. End it with @name for an attribute. The model may add its own.
            </p>
            <Pairs bind={browser.at("fields")} noun="field" placeholder="a.next@href" />
          </Group>
        )}
        {action === "search" ? (
          <SearchFields search={browser.at("search")} onProvider={searchWith} keyField={keyField} />
        ) : (
          <>
            <SwitchField
              bind={browser.at("render")}
              label="Run the page's scripts"
              hint="Needs a Chromium on the server's PATH."
            />
            <SwitchField
              bind={browser.at("allow_listed_addresses")}
              label="Reach allowed internal addresses"
              hint="The model picks the URL, so it could read any that the operator admitted with --allow-address."
            />
          </>
        )}
        <GroupFaults of={browser} />
      </Section>
      {auth.value && (!keyField || search?.provider === "searxng") && (
        <AuthSection auth={auth} storedType={stored.auth?.type} />
      )}
      <DomainsSection allow={browser.at("allow_domains")} deny={browser.at("deny_domains")} />
    </>
  );
}
