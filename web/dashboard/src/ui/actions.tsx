import { Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useCan } from "../access/session";
import type { MemberScope, Scope } from "../api/types";
import { Confirm } from "../form/Confirm";
import { Button, IconButton } from "./Button";
import { Opener } from "./Dialog";

/** Opens the dialog that makes something, for those whose role allows it. */
export function CreateButton({
  label,
  scope,
  children,
}: {
  label: string;
  scope: Scope | MemberScope;
  children(close: () => void): ReactNode;
}) {
  return (
    useCan(scope) && (
      <Opener
        button={(open) => (
          <Button variant="primary" icon={Plus} onClick={open}>
            {label}
          </Button>
        )}
      >
        {children}
      </Opener>
    )
  );
}

/** A small button that opens a dialog. */
export function OpenButton({ label, children }: { label: string; children(close: () => void): ReactNode }) {
  return (
    <Opener
      button={(open) => (
        <Button small onClick={open}>
          {label}
        </Button>
      )}
    >
      {children}
    </Opener>
  );
}

/** Asks before it deletes, removes or revokes. Its children say what follows. */
export function DeleteButton({
  verb,
  what,
  onConfirm,
  children,
}: {
  verb: string;
  what: string;
  onConfirm(): Promise<unknown>;
  children: ReactNode;
}) {
  return (
    <Opener button={(open) => <IconButton icon={Trash2} label={`${verb} ${what}`} onClick={open} />}>
      {(close) => (
        <Confirm title={`${verb} ${what}?`} action={verb} onConfirm={onConfirm} onClose={close}>
          <p>{children}</p>
        </Confirm>
      )}
    </Opener>
  );
}
