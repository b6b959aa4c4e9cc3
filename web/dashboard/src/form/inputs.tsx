import { type ClipboardEventHandler, type KeyboardEventHandler, useState } from "react";
import { CodeControl } from "../editor/CodeControl";
import { same } from "../lib/json";
import { Check, toggled } from "./choices";
import type { Codec } from "./codecs";
import { Field, type Labelled } from "./Field";
import { type Lens, Unparsed } from "./lens";

interface Look extends Labelled {
  placeholder?: string;
  /** Makes it a text area. */
  rows?: number;
  code?: boolean;
  type?: "email" | "password";
  autoComplete?: string;
  list?: string;
  required?: boolean;
  onPaste?: ClipboardEventHandler;
  onKeyDown?: KeyboardEventHandler<HTMLTextAreaElement & HTMLInputElement>;
}

type TextProps = Look & { text: string; onText(text: string): void; faults?: Lens<unknown>["faults"] };

export function TextControl({
  label,
  hint,
  hideLabel,
  faults,
  text,
  onText,
  code,
  rows,
  type,
  list,
  ...rest
}: TextProps) {
  return (
    <Field label={label} hint={hint} hideLabel={hideLabel} faults={faults}>
      {(control) => {
        const shared = {
          autoComplete: "off",
          ...control,
          ...rest,
          value: text,
          className: code ? "code" : undefined,
          spellCheck: !code,
        };
        return rows ? (
          <textarea {...shared} rows={rows} onChange={(event) => onText(event.target.value)} />
        ) : (
          <input {...shared} type={type} list={list} onChange={(event) => onText(event.target.value)} />
        );
      }}
    </Field>
  );
}

export function TextField({ bind, ...look }: Look & { bind: Lens<string> }) {
  return (
    <TextControl
      {...look}
      text={bind.value ?? ""}
      onText={(text) => bind.set(text || undefined)}
      faults={bind.faults}
    />
  );
}

interface SecretProps extends Labelled {
  bind: Lens<string>;
  stored: boolean;
  /** For a key whose line breaks a password field would lose. */
  rows?: number;
  /** The object's `clear_secrets`, where it can do without this one. */
  cleared?: Lens<string[]>;
}

/** A write-only field. The server never sends its value, and keeps the stored one when it is left empty. */
export function SecretField({ bind, stored, cleared, ...labelled }: SecretProps) {
  const removing = cleared?.value?.includes(bind.path) ?? false;
  function change(text: string, remove: boolean) {
    bind.set(text || undefined);
    cleared?.update((paths) => toggled(paths, bind.path, remove));
  }
  const field = (
    <TextControl
      {...labelled}
      text={bind.value ?? ""}
      onText={(text) => change(text, false)}
      faults={removing ? [] : bind.faults}
      code
      type="password"
      autoComplete="new-password"
      placeholder={stored && !removing ? "Unchanged" : undefined}
    />
  );
  if (!cleared) return field;
  return (
    <div className="stack tight">
      {field}
      <Check label="Remove the stored secret" checked={removing} onChange={(remove) => change("", remove)} />
    </div>
  );
}

/** A field for a value that is not text, such as a number or JSON. It shows what was typed, not a reformatting of it. */
export function ParsedField<T>({ bind, codec, ...look }: Look & { bind: Lens<T>; codec: Codec<T> }) {
  const [typed, setTyped] = useState<{ text: string; value: T | undefined }>();
  const { value } = bind;

  function onText(text: string) {
    let parsed: T | undefined;
    try {
      parsed = text.trim() ? codec.parse(text) : undefined;
    } catch (error) {
      parsed = new Unparsed(text, (error as Error).message) as T;
    }
    setTyped({ text, value: parsed });
    bind.set(parsed);
  }

  const Control = codec.isJson ? CodeControl : TextControl;
  if (value instanceof Unparsed) {
    return <Control {...look} text={value.text} onText={onText} faults={[{ field: "", message: value.message }]} />;
  }
  const formatted = value === undefined ? "" : codec.format(value);
  return (
    <Control
      {...look}
      text={typed && same(typed.value, value) ? typed.text : formatted}
      onText={onText}
      faults={bind.faults}
    />
  );
}
