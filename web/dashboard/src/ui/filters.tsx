import { Search } from "lucide-react";
import { useState } from "react";
import { entriesWith, type Options } from "../form/choices";

interface Props<T> {
  label: string;
  value: T | undefined;
  onChange(value: T | undefined): void;
}

export function SearchBox({ label, value = "", onChange }: Props<string>) {
  // The value may come back late, by way of the address, so while it has the focus the box keeps its own.
  const [typed, setTyped] = useState<string>();
  return (
    <div className="search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={typed ?? value}
        // In a form, Enter would submit it.
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        onBlur={() => setTyped(undefined)}
        onChange={(event) => {
          setTyped(event.target.value);
          onChange(event.target.value || undefined);
        }}
      />
    </div>
  );
}

/** A select whose first option, labelled `all`, sets no filter. */
export function Filter<T extends string>({
  label,
  all,
  options,
  value,
  onChange,
}: Props<T> & { all?: string; options: Options<T> }) {
  return (
    <select
      className="filter"
      aria-label={label}
      value={value ?? ""}
      onChange={(event) => onChange((event.target.value as T) || undefined)}
    >
      {all && <option value="">{all}</option>}
      {entriesWith(options, value).map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}
