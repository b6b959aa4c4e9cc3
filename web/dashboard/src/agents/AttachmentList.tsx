import { Plus, X } from "lucide-react";
import type { Attachment } from "../api/types";
import { SwitchField } from "../form/choices";
import { Faults, GroupFaults } from "../form/Field";
import type { Lens } from "../form/lens";
import { ToolPicker } from "../tools/ToolPicker";
import { OpenButton } from "../ui/actions";
import { Button, IconButton } from "../ui/Button";
import { Dialog, Opener } from "../ui/Dialog";
import { Pill } from "../ui/Pill";
import { AttachmentTabs } from "./AttachmentTabs";

type Tools = Lens<Attachment[]>;

export function AttachButton({ tools }: { tools: Tools }) {
  const had = new Set(tools.value?.map(({ name }) => name));
  const add = async (added: string[]) => tools.update((old = []) => [...old, ...added.map((name) => ({ name }))]);
  return (
    <Opener
      button={(open) => (
        <Button small icon={Plus} onClick={open}>
          Add tools
        </Button>
      )}
    >
      {(close) => <ToolPicker title="Add tools" offers={({ name }) => !had.has(name)} onAdd={add} onClose={close} />}
    </Opener>
  );
}

/** The tools of an app or a step, which are saved with their `owner`. */
export function AttachmentList({ tools, owner }: { tools: Tools; owner: string }) {
  const remove = (index: number) => tools.update((old = []) => (old.length > 1 ? old.toSpliced(index, 1) : undefined));
  return (
    <>
      {tools.value?.map(({ mcp_server, name = `MCP server ${mcp_server}`, pinned, enabled }, index) => (
        <fieldset key={name} aria-label={name}>
          <div className="row wrap">
            <span className="grow name truncate">{name}</span>
            {pinned && <Pill>Pinned</Pill>}
            <SwitchField bind={tools.item(index).at("enabled")} label={enabled === false ? "Off" : "On"} fallback />
            {!mcp_server && (
              <OpenButton label="Configure">
                {(close) => (
                  <Dialog
                    title={`Configure ${name}`}
                    size="drawer"
                    onClose={close}
                    footer={<Button onClick={close}>Done</Button>}
                  >
                    <p className="muted">These settings hold for this {owner} only, and are saved with it.</p>
                    <AttachmentTabs name={name} attachment={tools.item(index)} />
                  </Dialog>
                )}
              </OpenButton>
            )}
            <IconButton icon={X} label={`Remove ${name}`} onClick={() => remove(index)} />
          </div>
          <Faults faults={tools.item(index).faults} />
        </fieldset>
      ))}
      <GroupFaults of={tools} />
    </>
  );
}
