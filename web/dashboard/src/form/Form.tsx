import { type ReactNode, useEffect, useRef } from "react";
import { capitalise } from "../lib/format";
import { Button } from "../ui/Button";
import { Dialog, type DialogProps } from "../ui/Dialog";
import { Notice } from "../ui/states";
import type { Submission } from "./useForm";

export function Form({ form, footer, children }: { form: Submission; footer: ReactNode; children?: ReactNode }) {
  const element = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (form.error) element.current?.querySelector<HTMLElement>("[aria-invalid=true], [data-invalid=true]")?.focus();
  }, [form.error]);
  return (
    <form
      ref={element}
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        // React passes the event up through a dialog's portal, to the form that opened it.
        event.stopPropagation();
        if (!form.pending) form.submit();
      }}
    >
      <div className="form-body stack">
        {children}
        {form.error && (
          <div className="form-error">
            <Notice tone="red">{capitalise(form.error.message)}</Notice>
          </div>
        )}
      </div>
      <div className="form-footer">{footer}</div>
    </form>
  );
}

interface Props extends DialogProps {
  form: Submission;
  action: string;
  danger?: boolean;
  disabled?: boolean;
  /** Makes it one of several steps, with Back in place of Cancel. */
  onBack?(): void;
}

export function FormDialog({ form, action, danger, disabled, onBack, children, ...dialog }: Props) {
  const footer = (
    <>
      <Button onClick={onBack ?? dialog.onClose}>{onBack ? "Back" : "Cancel"}</Button>
      <Button type="submit" variant={danger ? "danger" : "primary"} busy={form.pending} disabled={disabled}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog {...dialog} bare>
      <Form form={form} footer={footer}>
        {children}
      </Form>
    </Dialog>
  );
}
