import { Section } from "../../ui/Page";
import { inputsOf } from "../inputSchema";

/** The inputs of a tool whose type decides them. */
export function FixedInputs({ schema }: { schema: unknown }) {
  const inputs = inputsOf(schema);
  if (!schema) return null;
  return (
    <Section title="Inputs" description="What the agent fills in. They come with the tool.">
      {inputs.map(({ name, type, description, required }) => (
        <div key={name} className="lines">
          <span className="truncate">
            <span className="name">{name}</span>{" "}
            <span className="hint">{[type, !required && "optional"].filter(Boolean).join(", ")}</span>
          </span>
          <span className="muted">{description}</span>
        </div>
      ))}
      {inputs.length === 0 && <p className="muted">No inputs.</p>}
    </Section>
  );
}
