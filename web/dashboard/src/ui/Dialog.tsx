import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { IconButton } from "./Button";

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
  children,
}: DialogProps & { footer?: ReactNode; bare?: boolean }) {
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
