import { useMemo, useState } from "react";
import type { Schemas } from "../api/types";
import { Check } from "../form/choices";
import { formatCount, plural } from "../lib/format";
import { Filter, SearchBox } from "../ui/filters";
import { Pill } from "../ui/Pill";
import { NoMatches } from "../ui/states";
import { PagedTable } from "../ui/Table";

type Operation = Schemas["Operation"];

const distinct = (names: string[]) => [...new Set(names)].sort();

/** The operations to import: those that pass the filters, less the unticked. */
export function usePicking(operations: Operation[]) {
  const [filter, setFilter] = useState<Partial<Record<"tag" | "method" | "path", string>>>({});
  const leftOut = operations.filter(({ left_out }) => left_out);
  const [unticked, setUnticked] = useState<ReadonlySet<string>>(() => new Set(leftOut.map(({ key }) => key)));
  const { tag, method, path } = filter;
  const offered = useMemo(
    () => ({
      tags: distinct(operations.flatMap(({ tags = [] }) => tags)),
      methods: distinct(operations.map(({ method }) => method)),
    }),
    [operations],
  );
  const shown = operations.filter(
    (each) =>
      (!tag || each.tags?.includes(tag)) && (!method || each.method === method) && (!path || each.path.includes(path)),
  );
  const ticked = shown.filter(({ key }) => !unticked.has(key));
  return {
    ...offered,
    filter,
    setFilter,
    shown,
    unticked,
    count: ticked.length,
    tick(some: Operation[], on: boolean) {
      const next = new Set(unticked);
      for (const { key } of some) next[on ? "delete" : "add"](key);
      setUnticked(next);
    },
    /** Only naming an operation brings back one that was left out, or whose tool was deleted. */
    filters: (): Schemas["ImportRequest"] =>
      path || leftOut.length > 0 || ticked.length < shown.length
        ? { keys: ticked.map(({ key }) => key) }
        : { tags: tag ? [tag] : undefined, methods: method ? [method] : undefined },
  };
}

export function OperationPicker({ picking }: { picking: ReturnType<typeof usePicking> }) {
  const { filter, shown, count } = picking;
  const bind = (name: keyof typeof filter) => ({
    value: filter[name],
    onChange: (value?: string) => picking.setFilter({ ...filter, [name]: value }),
  });
  return (
    <>
      <div className="toolbar crowded">
        <SearchBox label="Path" {...bind("path")} />
        <Filter label="Tag" all="All tags" options={picking.tags} {...bind("tag")} />
        <Filter label="Method" all="All methods" options={picking.methods} {...bind("method")} />
      </div>
      {shown.length === 0 ? (
        <NoMatches what="operations" />
      ) : (
        <>
          <Check
            label={`${formatCount(count)} of ${plural(shown.length, "operation")}`}
            checked={count === shown.length}
            mixed={count > 0 && count < shown.length}
            onChange={(on) => picking.tick(shown, on)}
          />
          <PagedTable
            key={JSON.stringify(filter)}
            label="Operations"
            rows={shown}
            rowKey={({ key }) => key}
            columns={[
              {
                title: "Operation",
                kind: "fill",
                cell: (operation) => (
                  <div className="row">
                    <Check
                      label={operation.key}
                      hideLabel
                      checked={!picking.unticked.has(operation.key)}
                      onChange={(on) => picking.tick([operation], on)}
                    />
                    <div className="grow lines" title={operation.key}>
                      <span className="name truncate">{operation.key}</span>
                      <span className="muted truncate">{operation.skipped ?? operation.summary ?? operation.name}</span>
                    </div>
                    {operation.skipped && <Pill tone="amber">Skipped</Pill>}
                  </div>
                ),
              },
            ]}
          />
        </>
      )}
    </>
  );
}
