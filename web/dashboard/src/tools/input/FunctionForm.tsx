import { useQuery } from "@tanstack/react-query";
import { Faults } from "../../form/Field";
import { TextField } from "../../form/inputs";
import { Code } from "../../ui/Code";
import { Section } from "../../ui/Page";
import { WorkerStatus, workersQuery } from "../../workers/Workers";
import type { TypeFormProps } from "../toolTypes";

const python = (worker: string, name: string) => `from toolcrib import Context, Functions, Toolcrib

functions = Functions(${JSON.stringify(worker)})

@functions.tool(name=${JSON.stringify(name)})
def run(text: str, context: Context) -> str:
    """What the agent reads about this tool."""
    return f"{context.user_id} sent {text}"

Toolcrib().serve(functions)`;

const typeScript = (worker: string, name: string) => `import { Functions, Toolcrib } from "toolcrib";
import { z } from "zod";

const functions = new Functions(${JSON.stringify(worker)}).tool(${JSON.stringify(name)}, {
  description: "What the agent reads about this tool.",
  input: z.object({ text: z.string() }),
  run: ({ text }, { user }) => \`\${user?.id} sent \${text}\`,
});

await new Toolcrib().serve(functions);`;

export function FunctionForm({ tool }: TypeFormProps) {
  const source = tool.at("function");
  const { worker = "", name, pinned } = source.value ?? {};
  const ownName = tool.value?.name || "add_note";
  const found = useQuery(workersQuery).data?.find(({ name }) => name === worker);
  const sample = [worker || "crm", name || ownName] as const;
  return (
    <>
      <Section
        title="Function"
        description="Your code declares its description and inputs, and runs it once the controls allow."
        actions={worker && <WorkerStatus worker={found} />}
      >
        <div className="columns">
          <TextField
            bind={source.at("worker")}
            label="Worker"
            code
            placeholder="crm"
            hint="Any name. The processes that serve the function share it."
          />
          <TextField
            bind={source.at("name")}
            label="Function name"
            code
            placeholder={ownName}
            hint="The tool's name unless set."
          />
        </div>
        {pinned?.description && <Code label="The worker's description" text={pinned.description} />}
        <Faults faults={source.at("pinned").faults} />
      </Section>
      {!pinned && (
        <Section title="Worker code" description="Set TOOLCRIB_URL, and TOOLCRIB_API_KEY to a key with the work scope.">
          <Code label="Python" text={python(...sample)} />
          <Code label="TypeScript" text={typeScript(...sample)} />
        </Section>
      )}
    </>
  );
}
