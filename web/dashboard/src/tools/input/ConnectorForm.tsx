import { useQuery } from "@tanstack/react-query";
import { connectorsQuery } from "../../api/queries";
import { GroupFaults } from "../../form/Field";
import { TextField } from "../../form/inputs";
import { prettyJson } from "../../lib/json";
import { Code } from "../../ui/Code";
import { Facts, Section } from "../../ui/Page";
import type { TypeFormProps } from "../toolTypes";

export function ConnectorForm({ tool, stored }: TypeFormProps) {
  const connector = useQuery(connectorsQuery).data?.find(({ name }) => name === stored.connector?.app);
  const action = connector?.actions.find(({ name }) => name === stored.connector?.action);
  const { method = "GET", url, query = [], headers = [], body } = stored.http ?? {};
  const request = [
    `${method} ${url}`,
    ...query.map(({ name, value = `{${name}}` }) => `  query ${name}=${value}`),
    ...headers.map(({ name, value = `{${name}}` }) => `${name}: ${value}`),
    ...(body === undefined ? [] : ["", prettyJson(body)]),
  ];
  return (
    <Section title="Action" description="The connector makes the request, so it is not edited here.">
      <Facts
        of={{ App: connector?.title ?? stored.connector?.app, Action: action?.title ?? stored.connector?.action }}
      />
      <Code label="The action's request" text={request.join("\n")} />
      <TextField
        bind={tool.at("connector").at("base_url")}
        label="Base URL"
        code
        placeholder={connector?.base_url ?? connector?.base_url_example}
      />
      <GroupFaults of={tool.at("connector")} />
    </Section>
  );
}
