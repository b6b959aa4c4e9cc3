import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { TextControl } from "./inputs";
import type { Lens } from "./lens";

/** Asks for a name that is not taken. */
export function AddName({ noun, taken, onAdd }: { noun: string; taken: string[]; onAdd(name: string): void }) {
  const [name, setName] = useState("");
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        onAdd(name.trim());
        setName("");
      }}
    >
      <TextControl label={`New ${noun}`} hideLabel code placeholder={`another_${noun}`} text={name} onText={setName} />
      <Button type="submit" icon={Plus} disabled={!name.trim() || taken.includes(name.trim())}>
        Add {noun}
      </Button>
    </form>
  );
}

/** Edits names that each have a line of code. */
export function Pairs({
  bind,
  noun,
  placeholder,
}: {
  bind: Lens<Record<string, string>>;
  noun: string;
  placeholder: string;
}) {
  const pairs = bind.value ?? {};
  return (
    <div className="stack tight">
      {Object.entries(pairs).map(([name, text]) => (
        <div key={name} className="pair">
          <span className="name truncate" title={name}>
            {name}
          </span>
          <TextControl
            label={name}
            hideLabel
            code
            placeholder={placeholder}
            text={text}
            faults={bind.at(name).faults}
            onText={(typed) => bind.at(name).set(typed)}
          />
          <IconButton icon={X} label={`Remove ${name}`} onClick={() => bind.at(name).set(undefined)} />
        </div>
      ))}
      <AddName noun={noun} taken={Object.keys(pairs)} onAdd={(name) => bind.at(name).set("")} />
    </div>
  );
}
