import { type ReactNode, useId } from "react";
import { Faults, Field, type Labelled } from "./Field";
import type { Lens } from "./lens";

/** Values with their labels, or names that are their own labels. */
export type Options<T extends string> = Partial<Record<T, string>> | T[];

const entriesOf = <T extends string>(options: Options<T>) =>
  (Array.isArray(options) ? options.map((name) => [name, name]) : Object.entries(options)) as [T, string][];

/** The options, and the present value if they lack it: a select would otherwise pass it off as its first. */
export function entriesWith<T extends string>(options: Options<T>, value: T | undefined): [T, string][] {
  const entries = entriesOf(options);
  return !value || entries.some(([option]) => option === value) ? entries : [...entries, [value, value]];
}

interface SelectProps<T extends string> extends Labelled {
  bind: Lens<T>;
  options: Options<T>;
  /** The label of an option that leaves the field out. */
  unset?: string;
  /** What the server takes the field for when it is left out. */
  fallback?: NoInfer<T>;
  onChange?(value: T | undefined): void;
}

export function SelectField<T extends string>({
  bind,
  options,
  unset,
  fallback,
  onChange,
  ...labelled
}: SelectProps<T>) {
  const choose = onChange ?? ((value) => bind.set(value));
  return (
    <Field {...labelled} faults={bind.faults}>
      {(control) => (
        <select
          {...control}
          value={bind.value ?? fallback ?? ""}
          onChange={(event) => choose((event.target.value as T) || undefined)}
        >
          {unset && <option value="">{unset}</option>}
          {entriesWith(options, bind.value).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface CheckProps extends Labelled {
  checked: boolean;
  onChange(checked: boolean): void;
  kind?: "checkbox" | "switch" | "radio";
  mixed?: boolean;
  disabled?: boolean;
  name?: string;
}

/** A checkbox, a switch or a radio button. */
export function Check({ label, hint, hideLabel, kind = "checkbox", mixed = false, onChange, ...rest }: CheckProps) {
  const id = useId();
  return (
    <div className="check">
      <input
        {...rest}
        id={id}
        type={kind === "radio" ? "radio" : "checkbox"}
        role={kind === "switch" ? "switch" : undefined}
        aria-describedby={hint ? `${id}-hint` : undefined}
        ref={(input) => {
          if (input) input.indeterminate = mixed;
        }}
        onChange={(event) => onChange(event.target.checked)}
      />
      <label htmlFor={id} className={hideLabel ? "visually-hidden" : undefined}>
        {label}
      </label>
      {hint && (
        <p id={`${id}-hint`} className="hint">
          {hint}
        </p>
      )}
    </div>
  );
}

export function SwitchField({
  bind,
  fallback = false,
  ...rest
}: Labelled & { bind: Lens<boolean>; fallback?: boolean; disabled?: boolean }) {
  return (
    <div>
      <Check
        {...rest}
        kind="switch"
        checked={bind.value ?? fallback}
        onChange={(on) => bind.set(on === fallback ? undefined : on)}
      />
      <Faults faults={bind.faults} />
    </div>
  );
}

export function Group({ label, inline, children }: { label: string; inline?: boolean; children: ReactNode }) {
  return (
    <fieldset className="group">
      <legend>{label}</legend>
      <div className={inline ? "row wrap loose" : "stack tight"}>{children}</div>
    </fieldset>
  );
}

interface ChoicesProps<T extends string> {
  label: string;
  options: Options<T>;
  hints?: Partial<Record<T, ReactNode>>;
}

export function Radios<T extends string>({
  label,
  options,
  hints,
  value,
  onChange,
}: ChoicesProps<T> & { value: T; onChange(value: NoInfer<T>): void }) {
  const name = useId();
  return (
    <Group label={label}>
      {entriesOf(options).map(([option, text]) => (
        <Check
          key={option}
          kind="radio"
          name={name}
          label={text}
          hint={hints?.[option]}
          checked={option === value}
          onChange={() => onChange(option)}
        />
      ))}
    </Group>
  );
}

export function toggled<T>(items: T[] | undefined, item: T, on: boolean): T[] | undefined {
  const others = items?.filter((other) => other !== item) ?? [];
  if (on) return [...others, item];
  return others.length > 0 ? others : undefined;
}

export function CheckList({ label, options, hints, bind }: ChoicesProps<string> & { bind: Lens<string[]> }) {
  return (
    <Group label={label} inline={!hints}>
      {entriesOf(options).map(([option, text]) => (
        <Check
          key={option}
          label={text}
          hint={hints?.[option]}
          checked={bind.value?.includes(option) ?? false}
          onChange={(on) => bind.update((items) => toggled(items, option, on))}
        />
      ))}
      <Faults faults={bind.faults} />
    </Group>
  );
}
