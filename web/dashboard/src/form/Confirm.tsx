import type { DialogProps } from "../ui/Dialog";
import { FormDialog } from "./Form";
import { useForm } from "./useForm";

/** Asks before something that cannot be undone, and stays open with the reason if it fails. */
export function Confirm({ onConfirm, ...dialog }: DialogProps & { action: string; onConfirm(): Promise<unknown> }) {
  const form = useForm({}, () => onConfirm().then(dialog.onClose));
  return <FormDialog {...dialog} form={form} danger />;
}
