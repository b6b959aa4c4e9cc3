import { ArrowUp, Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton } from "../ui/Button";
import { GroupFaults } from "./Field";
import type { Lens } from "./lens";

interface Props<T> {
  bind: Lens<T[]>;
  /** What one row is, such as "rule". */
  noun: string;
  blank: NoInfer<Partial<T>>;
  /** The order matters, so a row can be moved up. */
  ordered?: boolean;
  children(row: Lens<T>, index: number): ReactNode;
}

/** Edits a list of objects. */
export function Rows<T>({ bind, noun, blank, ordered, children }: Props<T>) {
  const rows = (bind.value ?? []).map((_, index) => bind.item(index));
  const remove = (index: number) =>
    bind.update((items = []) => (items.length > 1 ? items.toSpliced(index, 1) : undefined));
  const moveUp = (index: number) =>
    bind.update((items = []) => items.toSpliced(index - 1, 2, ...items.slice(index - 1, index + 1).toReversed()));
  return (
    <div className="stack tight">
      {rows.map((row, index) => (
        <fieldset key={row.path} className="list-row" aria-label={`${noun} ${index + 1}`}>
          <div className="stack tight">
            {children(row, index)}
            <GroupFaults of={row} />
          </div>
          <div className="row-actions">
            <IconButton icon={X} label={`Remove ${noun} ${index + 1}`} onClick={() => remove(index)} />
            {ordered && index > 0 && (
              <IconButton icon={ArrowUp} label={`Move ${noun} ${index + 1} up`} onClick={() => moveUp(index)} />
            )}
          </div>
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
