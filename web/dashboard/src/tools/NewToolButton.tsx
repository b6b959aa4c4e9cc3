import { Link } from "@tanstack/react-router";
import { ChevronRight, Plus } from "lucide-react";
import { useCan, useSession } from "../access/session";
import { Button } from "../ui/Button";
import { Dialog, Opener } from "../ui/Dialog";
import { creatableTypes } from "./toolTypes";

export function NewToolButton({ toolbox }: { toolbox?: string }) {
  const { tool_types } = useSession();
  if (!useCan("write")) return null;
  const offered = creatableTypes(tool_types);
  return (
    <Opener
      button={(open) => (
        <Button variant="primary" icon={Plus} onClick={open}>
          New tool
        </Button>
      )}
    >
      {(close) => (
        <Dialog title="New tool" onClose={close}>
          <div className="list">
            {offered.map(([type, { label, summary, icon: Icon }]) => (
              <Link key={type} to="/tools/new/$type" params={{ type }} search={{ toolbox }} className="choice">
                <span className="tile">
                  <Icon />
                </span>
                <span className="grow lines">
                  <span className="strong">{label}</span>
                  <span className="muted">{summary}</span>
                </span>
                <ChevronRight />
              </Link>
            ))}
          </div>
        </Dialog>
      )}
    </Opener>
  );
}
