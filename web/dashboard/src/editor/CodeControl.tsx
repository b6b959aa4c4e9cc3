import { useQuery } from "@tanstack/react-query";
import { createContext, use, useEffectEvent, useLayoutEffect, useRef } from "react";
import type { Fault } from "../api/types";
import { Field, type Labelled } from "../form/Field";
import type { Lens } from "../form/lens";
import { describeFault } from "../lib/format";
import type { mountEditor } from "./editor";

interface Look extends Labelled {
  placeholder?: string;
  rows?: number;
}

interface Props extends Look {
  text: string;
  onText(text: string): void;
  faults?: Fault[];
  /** The dotted names to complete. */
  names?: string[];
}

/** CEL or JSON, with highlighting and each mistake marked where it is. */
export function CodeControl({ label, hint, hideLabel, ...rest }: Props) {
  const { data: mount, isError } = useQuery({
    queryKey: ["editor"],
    queryFn: async () => (await import("./editor")).mountEditor,
    staleTime: "static",
    gcTime: Number.POSITIVE_INFINITY,
    retryOnMount: false,
  });
  const { text, onText, rows = 1, faults } = rest;
  return (
    <Field label={label} hint={hint} hideLabel={hideLabel} faults={faults}>
      {(control) => {
        if (mount) return <Editor {...rest} label={label} mount={mount} />;
        // What has been typed elsewhere on the page must not be lost to a reload.
        if (isError)
          return (
            <textarea {...control} className="code" rows={rows} value={text} onChange={(e) => onText(e.target.value)} />
          );
        return (
          <pre className="code-editor" data-rows={rows} role="status" aria-label="Loading">
            {text}
          </pre>
        );
      }}
    </Field>
  );
}

function Editor({
  mount,
  text,
  label,
  placeholder = "",
  rows = 1,
  faults = [],
  ...props
}: Props & { mount: typeof mountEditor }) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<ReturnType<typeof mountEditor>>(undefined);
  const onText = useEffectEvent(props.onText);
  const names = useEffectEvent(() => props.names ?? []);
  useLayoutEffect(() => {
    editor.current = mount(host.current as HTMLElement, { onText: (typed) => onText(typed), names: () => names() });
    return editor.current.destroy;
  }, [mount]);
  useLayoutEffect(() => {
    const disabled = Boolean(host.current?.closest("fieldset:disabled"));
    editor.current?.show({ text, label, placeholder, disabled, errors: faults.map(describeFault) });
  });
  return <div ref={host} className="code-editor" data-rows={rows} data-invalid={faults.length > 0} />;
}

/** What the expressions inside can read. */
export const Names = createContext<string[]>([]);

/** One CEL expression. `also` are names that only it can read. */
export function ExpressionField({ bind, also = [], ...look }: Look & { bind: Lens<string>; also?: string[] }) {
  return (
    <CodeControl
      {...look}
      text={bind.value ?? ""}
      onText={(text) => bind.set(text || undefined)}
      faults={bind.faults}
      names={[...use(Names), ...also]}
    />
  );
}
