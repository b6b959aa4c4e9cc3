import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { rebase, same } from "../lib/json";
import { refuseUnparsed, standingFaults } from "./lens";

export interface Versioned {
  name: string;
  version?: number;
}

export type Editor<T extends Versioned> = ReturnType<typeof useEditor<T>>;

/**
 * Edits a stored object. Until something is typed it follows `stored`; from then on it keeps the version
 * that the edit began from, which `write` sends so that the server can refuse to overwrite a later one.
 */
export function useEditor<T extends Versioned>(stored: T, write: (value: T, base: T) => Promise<T>) {
  const [edit, setEdit] = useState<{ base: T; value: T }>();
  const { base, value } = edit ?? { base: stored, value: stored };
  const editFrom = (base: T, value: T) => (same(base, value) ? undefined : { base, value });

  const saving = useMutation({
    mutationFn: async (sent: T) => {
      refuseUnparsed(sent);
      return write(sent, base);
    },
    // What was typed while the request was on its way stays as a further edit.
    onSuccess: (saved, sent) => setEdit((now) => now && editFrom(saved, rebase(sent, now.value, saved))),
  });

  return {
    base,
    value,
    dirty: edit !== undefined,
    saving,
    faults: standingFaults(saving.error, saving.variables, value),
    update: (change: (old: T) => T | undefined) =>
      setEdit((now) => editFrom(now?.base ?? stored, change(now?.value ?? stored) ?? ({} as T))),
    discard() {
      setEdit(undefined);
      saving.reset();
    },
    moveOnto(latest: T) {
      setEdit(editFrom(latest, rebase(base, value, latest)));
      saving.reset();
    },
  };
}
