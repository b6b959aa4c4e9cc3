import { CopyButton } from "./Button";

/** Text in a box from which it can be copied. It is never read as markup. */
export function Code({
  label,
  text,
  whole,
}: {
  label: string;
  text: string;
  /** Without a limit to its height. */
  whole?: boolean;
}) {
  return (
    <figure className="code-block" data-whole={whole} aria-label={label}>
      <figcaption>
        {label}
        <CopyButton text={text} label={label} />
      </figcaption>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0}>{text}</pre>
    </figure>
  );
}
