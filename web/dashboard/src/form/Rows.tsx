import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton } from "../ui/Button";
import { GroupFaults } from "./Field";
import type { Lens } from "./lens";

interface Props<T> {
  bind: Lens<T[]>;
  /** What one row is, such as "rule". */
  noun: string;
  blank: NoInfer<Partial<T>>;
  children(row: Lens<T>): ReactNode;
}

/** Edits a list of objects. */
export function Rows<T>({ bind, noun, blank, children }: Props<T>) {
  const rows = (bind.value ?? []).map((_, index) => bind.item(index));
  const remove = (index: number) =>
    bind.update((items = []) => (items.length > 1 ? items.toSpliced(index, 1) : undefined));
  return (
    <div className="stack tight">
      {rows.map((row, index) => (
        <fieldset key={row.path} className="list-row" aria-label={`${noun} ${index + 1}`}>
          <div className="stack tight">
            {children(row)}
            <GroupFaults of={row} />
          </div>
          <IconButton icon={X} label={`Remove ${noun} ${index + 1}`} onClick={() => remove(index)} />
        </fieldset>
      ))}
      <GroupFaults of={bind} />
      <div>
        <Button small icon={Plus} onClick={() => bind.update((items = []) => [...items, blank as T])}>
          Add {noun}
        </Button>
      </div>
    </div>
  );
}
