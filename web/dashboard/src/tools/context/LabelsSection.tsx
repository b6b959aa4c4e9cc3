import { Check } from "../../form/choices";
import { words } from "../../form/codecs";
import { ParsedField } from "../../form/inputs";
import { type Lens, orEmpty } from "../../form/lens";
import { Section } from "../../ui/Page";

/** `automatic` are those that follow from the tool. An empty list of one's own clears them. */
export function LabelsSection({ bind, automatic }: { bind: Lens<string[]>; automatic: string[] }) {
  return (
    <Section
      title="Labels"
      description={
        <>
          What a conversation gains with a result. After <code>untrusted</code>, a write needs what its agent says. With{" "}
          <code>private</code> too, so does fetching a new address.
        </>
      }
    >
      <Check
        kind="switch"
        label="Choose the labels myself"
        hint={!bind.value && `They follow from the tool: ${automatic.join(", ") || "none"}.`}
        checked={Boolean(bind.value)}
        onChange={(on) => bind.set(on ? automatic : undefined)}
      />
      {bind.value && (
        <ParsedField
          bind={orEmpty(bind)}
          codec={words}
          label="Labels of a result"
          code
          placeholder="None"
          hint="With spaces between them. Rules read any word in conversation.labels."
        />
      )}
    </Section>
  );
}
