import { useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useCan } from "../../access/session";
import { useNames } from "../../api/queries";
import { SelectField } from "../../form/choices";
import { Faults } from "../../form/Field";
import { TextField } from "../../form/inputs";
import { Lens } from "../../form/lens";
import { offersQuery, serversQuery } from "../../mcp/servers";
import { Code } from "../../ui/Code";
import { Section } from "../../ui/Page";
import type { TypeFormProps } from "../toolTypes";

export function McpForm({ tool }: TypeFormProps) {
  const canWrite = useCan("write");
  const mcp = tool.at("mcp");
  const { server = "", pinned, prompt, resources } = mcp.value ?? {};
  const servers = useNames(serversQuery);
  const found = useQuery({ ...offersQuery(server), enabled: canWrite && server !== "" }).data;
  // Another tool never inherits this one's pinned definition.
  const choose = (name?: string) =>
    mcp.set({ server, tool: name, pinned: found?.tools.find((offered) => offered.name === name)?.offer });
  const name = new Lens(mcp.value?.tool, (change) => choose(change(undefined)), mcp.faults, "tool");
  return (
    <Section title="MCP server" description="The tool has its server's authentication, description and inputs.">
      <div className="columns">
        <SelectField
          bind={mcp.at("server")}
          label="Server"
          options={servers}
          unset="Choose a server"
          onChange={(server = "") => mcp.set({ server })}
          hint={
            <>
              Add one, or pick many tools at once, under <Link to="/servers">MCP servers</Link>.
            </>
          }
        />
        {prompt || resources ? (
          <p className="muted">
            {prompt ? `It gets the prompt ${prompt}, for MCP clients.` : "It lists and reads the server's resources."}
          </p>
        ) : found?.error ? (
          <TextField bind={name} label="Its tool" code hint={`They cannot be listed: ${found.error.message}`} />
        ) : (
          <SelectField
            bind={name}
            label="Its tool"
            options={found?.tools.map(({ name }) => name) ?? []}
            unset="Choose a tool"
          />
        )}
      </div>
      {pinned?.description && <Code label="The server's description" text={pinned.description} />}
      <Faults faults={mcp.at("pinned").faults} />
    </Section>
  );
}
