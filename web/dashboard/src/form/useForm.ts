import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { faultsOf } from "../api/client";
import { Lens, refuseUnparsed, standingFaults } from "./lens";

export interface Submission {
  submit(): void;
  pending: boolean;
  error: Error | null;
}

/** Holds what is typed, sends it, and puts the server's errors at their fields. */
export function useForm<T extends object, Result>(initial: T, action: (value: T) => Promise<Result>) {
  const [value, setValue] = useState(initial);
  // isPending changes only with the next render, which a second click or key press can beat.
  const underWay = useRef(false);
  const sending = useMutation({
    mutationFn: async (sent: T) => {
      refuseUnparsed(sent);
      return action(sent);
    },
    onSettled() {
      underWay.current = false;
    },
  });
  const faults = standingFaults(sending.error, sending.variables, value);
  const mended = faults.length === 0 && faultsOf(sending.error).length > 0;
  return {
    value,
    fields: new Lens<T>(value, (change) => setValue((old) => change(old) ?? ({} as T)), faults),
    submit() {
      if (underWay.current) return;
      underWay.current = true;
      sending.mutate(value);
    },
    pending: sending.isPending,
    error: mended ? null : sending.error,
    result: sending.data,
  };
}
