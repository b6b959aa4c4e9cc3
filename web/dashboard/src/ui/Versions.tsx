import { History, Undo2 } from "lucide-react";
import { useCan } from "../access/session";
import { api } from "../api/client";
import { type Kind, restore, routeOf } from "../api/objects";
import { usePages } from "../api/queries";
import { Confirm } from "../form/Confirm";
import type { Versioned } from "../form/useEditor";
import { Button } from "./Button";
import { ChangeList } from "./ChangeList";
import { Drawer, Opener } from "./Dialog";
import { Differences, differencesBetween } from "./Differences";
import { Empty, LoadedPages } from "./states";
import { toast } from "./toast";

interface Props {
  kind: Kind;
  stored: Versioned;
}

export const VersionsButton = (props: Props) => (
  <Drawer title="Versions" icon={History}>
    <Versions {...props} />
  </Drawer>
);

function Versions({ kind, stored }: Props) {
  const canWrite = useCan("write");
  const { name } = stored;
  const versions = usePages(["versions", kind, name], (query) =>
    api.GET(routeOf(kind, "/versions"), { params: { path: { name }, query } }),
  );
  return (
    <LoadedPages query={versions} empty={<Empty icon={History} title="No versions on record" />}>
      {(changes) => (
        <ChangeList
          changes={changes}
          title={(change) => `Version ${change.version}`}
          expanded
          action={({ version, spec }) =>
            canWrite &&
            version &&
            version !== stored.version && <Restore kind={kind} stored={stored} version={version} spec={spec} />
          }
        />
      )}
    </LoadedPages>
  );
}

function Restore({ kind, stored, version, spec }: Props & { version: number; spec: unknown }) {
  const differences = spec ? differencesBetween(stored, spec).filter(({ field }) => field !== "name") : [];
  const confirm = () => restore(kind, stored, version).then(() => toast(`Version ${version} is restored`));
  return (
    <Opener
      button={(open) => (
        <Button small icon={Undo2} onClick={open}>
          Restore version {version}
        </Button>
      )}
    >
      {(close) => (
        <Confirm title={`Restore version ${version}?`} size="wide" action="Restore" onConfirm={confirm} onClose={close}>
          <p>It is saved as a new version, under the present name, and holds from the next call.</p>
          <Differences differences={differences} />
        </Confirm>
      )}
    </Opener>
  );
}
