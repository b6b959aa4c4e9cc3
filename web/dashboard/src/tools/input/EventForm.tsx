import { useSession } from "../../access/session";
import { Radios } from "../../form/choices";
import { TextField } from "../../form/inputs";
import { Code } from "../../ui/Code";
import { Section } from "../../ui/Page";
import type { TypeFormProps } from "../toolTypes";

const waitingResponder = (event: string) => `Toolcrib.onEvent(${event}, async (input, ctx) => {
  // Act on the page. What you return is the tool's result.
  return { done: true };
});`;

const asyncResponder = (event: string) => `Toolcrib.onEvent(${event}, async (input, ctx) => {
  // Start something that takes a while, and answer when it ends.
  askVisitor(input).then((result) => Toolcrib.respondToEvent(ctx.id, result));
  return ctx.later();
});`;

const serverAnswer = (server: string) => `curl ${server}/api/app/server/events/$EVENT_ID \\
  -H "Authorization: Bearer $TOOLCRIB_APP_SECRET" \\
  -H "Content-Type: application/json" \\
  -d '{"result": {"done": true}}'`;

export function EventForm({ tool }: TypeFormProps) {
  const server = useSession().public_url;
  const event = tool.at("event");
  const mode = event.value?.mode ?? "wait";
  const isAsync = mode === "async";
  const fallbackName = tool.value?.name || "add_to_cart";
  const name = JSON.stringify(event.value?.name ?? fallbackName);
  return (
    <>
      <Section title="Event" description="The agent has this tool only on pages that listen for the event.">
        <Radios
          label="Mode"
          options={{ wait: "Wait", async: "Async" }}
          hints={{
            wait: "The agent waits for the page's answer.",
            async: "The agent carries on, and reports back when the answer comes.",
          }}
          value={mode}
          onChange={(mode) => event.set({ name: event.value?.name, mode })}
        />
        <div className="columns">
          <TextField
            bind={event.at("name")}
            label="Event name"
            code
            placeholder={fallbackName}
            hint="The tool's name unless set."
          />
          <TextField
            bind={event.at("wait")}
            label="Longest wait"
            placeholder={isAsync ? "10m" : "20s"}
            hint={isAsync ? "From 60s to 24h." : "From 1s to 60s."}
          />
        </div>
      </Section>
      <Section
        title="Responder"
        description="Put it in your page, after the widget's script. An answer may have 16 KB."
      >
        <Code label="Responder code" text={(isAsync ? asyncResponder : waitingResponder)(name)} />
        {isAsync && <Code label="Or send ctx.id to your server, and answer from there" text={serverAnswer(server)} />}
      </Section>
    </>
  );
}
