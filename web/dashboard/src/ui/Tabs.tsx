import type { KeyboardEvent, ReactNode } from "react";

interface Props<T extends string> {
  label: string;
  tabs: Record<T, string>;
  selected: T;
  onSelect(tab: NoInfer<T>): void;
  /** Tabs that hold a mistake. */
  flagged?: T[];
  children: ReactNode;
}

/** The tab that an address names, or else the first. */
export const tabIn = <T extends string>(tabs: Record<T, string>, wanted: string | undefined) =>
  (wanted && Object.hasOwn(tabs, wanted) ? wanted : Object.keys(tabs)[0]) as T;

export function Tabs<T extends string>({ label, tabs, selected, onSelect, flagged, children }: Props<T>) {
  const names = Object.keys(tabs) as T[];
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const at = names.indexOf(selected);
    const [back, on] = [at - 1, (at + 1) % names.length];
    // Beside a row of tabs, up and down scroll the page.
    const upright = getComputedStyle(event.currentTarget).flexDirection === "column" && {
      ArrowUp: back,
      ArrowDown: on,
    };
    const target = { ArrowLeft: back, ArrowRight: on, Home: 0, End: -1, ...upright }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    [...event.currentTarget.querySelectorAll("button")].at(target)?.focus();
    onSelect(names.at(target) ?? selected);
  }
  return (
    <>
      <div className="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
        {names.map((name) => (
          <button
            key={name}
            type="button"
            role="tab"
            aria-selected={name === selected}
            tabIndex={name === selected ? 0 : -1}
            onClick={() => onSelect(name)}
          >
            {tabs[name]}
            {flagged?.includes(name) && <span className="flag" role="img" aria-label="has errors" />}
          </button>
        ))}
      </div>
      <div className="stack grow" role="tabpanel" aria-label={tabs[selected]}>
        {children}
      </div>
    </>
  );
}
