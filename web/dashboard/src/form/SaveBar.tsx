import { useMutation } from "@tanstack/react-query";
import { useBlocker } from "@tanstack/react-router";
import { hasStatus } from "../api/client";
import { capitalise } from "../lib/format";
import { useShortcut } from "../lib/hooks";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Differences, differencesBetween } from "../ui/Differences";
import type { Editor, Versioned } from "./useEditor";

interface Props<T extends Versioned> {
  editor: Editor<T>;
  noun: string;
  readLatest(): Promise<T>;
}

/** Saves an editor's changes, guards them against leaving the page, and settles a conflict. */
export function SaveBar<T extends Versioned>({ editor, noun, readLatest }: Props<T>) {
  const { saving, dirty } = editor;
  const isNew = !editor.base.version;
  const latest = useMutation({ mutationFn: readLatest });
  const conflict = hasStatus(saving.error, 412);
  const save = () => {
    if ((dirty || isNew) && !saving.isPending) saving.mutate(editor.value);
  };
  useShortcut("s", save);
  const leaving = useBlocker({
    shouldBlockFn: ({ current, next }) => current.pathname !== next.pathname,
    disabled: !dirty,
    withResolver: true,
  });
  if (!dirty && !isNew) return null;

  return (
    <section className="save-bar" aria-label="Unsaved changes">
      {saving.error ? (
        <p className="grow field-error" role="alert">
          {conflict
            ? `Not saved: someone else changed this ${noun} while you were editing.`
            : `Not saved. ${capitalise(saving.error.message)}`}
          {conflict && latest.error && ` ${capitalise(latest.error.message)}`}
        </p>
      ) : (
        <p className="grow muted">{isNew ? `This ${noun} is not saved yet.` : "You have unsaved changes."}</p>
      )}
      {!isNew && <Button onClick={editor.discard}>Discard</Button>}
      {conflict ? (
        <Button variant="primary" busy={latest.isPending} onClick={() => latest.mutate()}>
          Review their changes
        </Button>
      ) : (
        <Button variant="primary" busy={saving.isPending} onClick={save}>
          {isNew ? `Create ${noun}` : "Save"}
        </Button>
      )}
      {latest.data && <Conflict editor={editor} latest={latest.data} onClose={latest.reset} />}
      {leaving.status === "blocked" && (
        <Dialog
          title="Leave without saving?"
          onClose={leaving.reset}
          footer={
            <>
              <Button onClick={leaving.reset}>Keep editing</Button>
              <Button variant="danger" onClick={leaving.proceed}>
                Discard and leave
              </Button>
            </>
          }
        >
          <p>Your changes to this {noun} will be lost.</p>
        </Dialog>
      )}
    </section>
  );
}

export function Conflict<T extends Versioned>({
  editor,
  latest,
  onClose,
}: {
  editor: Pick<Editor<T>, "base" | "discard" | "moveOnto">;
  latest: T;
  onClose(): void;
}) {
  const settle = (how: () => void) => () => {
    how();
    onClose();
  };
  const footer = (
    <>
      <Button onClick={settle(editor.discard)}>Discard my changes</Button>
      <Button variant="primary" onClick={settle(() => editor.moveOnto(latest))}>
        Keep my changes on top
      </Button>
    </>
  );
  return (
    <Dialog title="Changed by someone else" size="wide" onClose={onClose} footer={footer}>
      <p>
        You began from version {editor.base.version}, and it is now at version {latest.version}. They changed:
      </p>
      <Differences differences={differencesBetween(editor.base, latest)} />
      <p className="muted">
        If you keep your changes, your value replaces theirs wherever you both changed one field or list. Nothing is
        saved until you save again.
      </p>
    </Dialog>
  );
}
