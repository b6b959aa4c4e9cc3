import { Link } from "@tanstack/react-router";
import { ChevronRight } from "lucide-react";
import { useSession } from "../access/session";
import { CreateButton } from "../ui/actions";
import { Dialog } from "../ui/Dialog";
import { creatableTypes } from "./toolTypes";

export function NewToolButton({ toolbox }: { toolbox?: string }) {
  const offered = creatableTypes(useSession().tool_types);
  return (
    <CreateButton label="New tool" scope="write">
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
    </CreateButton>
  );
}
