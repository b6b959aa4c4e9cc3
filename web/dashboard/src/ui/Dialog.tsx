import { type LucideIcon, X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { Button, IconButton } from "./Button";

export interface DialogProps {
  title: string;
  onClose(): void;
  size?: "wide" | "drawer";
  children?: ReactNode;
}

/** A modal dialog that is open for as long as it is rendered. With `bare` the children lay themselves out. */
export function Dialog({
  title,
  onClose,
  size,
  footer,
  bare,
  guarded,
  children,
}: DialogProps & {
  footer?: ReactNode;
  bare?: boolean;
  /** Escape only asks onClose, which may keep the dialog open. */
  guarded?: boolean;
}) {
  const id = useId();
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input:enabled, select:enabled, textarea:enabled")?.focus();
    // Closing before the element is removed gives the focus back to whatever opened it.
    return () => dialog?.close();
  }, []);
  return createPortal(
    <dialog
      ref={element}
      className="dialog"
      data-size={size}
      aria-labelledby={id}
      onKeyDown={(event) => {
        if (!guarded || event.key !== "Escape" || event.defaultPrevented) return;
        // React also passes on the keys of a dialog that this one has opened.
        if (!event.currentTarget.contains(event.target as Node)) return;
        event.preventDefault();
        onClose();
      }}
      onClose={(event) => {
        if (event.target === element.current && !element.current.open) onClose();
      }}
    >
      <div className="dialog-header">
        <h2 id={id}>{title}</h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </div>
      {bare ? children : <div className="form-body stack">{children}</div>}
      {footer && <div className="form-footer">{footer}</div>}
    </dialog>,
    document.body,
  );
}

interface OpenerProps {
  button(open: () => void): ReactNode;
  children(close: () => void): ReactNode;
}

/** A button together with the dialog that it opens. */
export function Opener({ button, children }: OpenerProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      {button(() => setOpen(true))}
      {open && children(() => setOpen(false))}
    </>
  );
}

/** A button, and a drawer of the same name. */
export function Drawer({ title, icon, children }: { title: string; icon: LucideIcon; children: ReactNode }) {
  return (
    <Opener
      button={(open) => (
        <Button icon={icon} onClick={open}>
          {title}
        </Button>
      )}
    >
      {(close) => (
        <Dialog title={title} size="drawer" onClose={close}>
          {children}
        </Dialog>
      )}
    </Opener>
  );
}
