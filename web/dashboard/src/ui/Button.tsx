import { Check, Copy, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, useState } from "react";
import { toast } from "./toast";

interface Props extends ComponentProps<"button"> {
  variant?: "primary" | "danger" | "quiet";
  small?: boolean;
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button({ variant, small, icon: Icon, busy, children, onClick, ...rest }: Props) {
  function press(click: MouseEvent<HTMLButtonElement>) {
    // A quick reply lets the second half of a double click do the work again.
    const repeated = busy !== undefined && click.detail > 1;
    if (busy || repeated) click.preventDefault();
    else onClick?.(click);
  }
  // A busy button is not disabled, which would take the keyboard's focus away from it.
  return (
    <button
      type="button"
      {...rest}
      className="button"
      data-variant={variant}
      data-small={small}
      aria-busy={busy}
      onClick={press}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: ComponentProps<"button"> & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" {...rest} className="icon-button" aria-label={label} title={label}>
      <Icon />
    </button>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      toast("The browser does not allow copying here. Select the text instead.");
    }
  }
  return <IconButton icon={copied ? Check : Copy} label={copied ? "Copied" : `Copy ${label}`} onClick={copy} />;
}
