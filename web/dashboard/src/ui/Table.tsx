import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { formatCount } from "../lib/format";
import { IconButton } from "./Button";

export interface Column<T> {
  title: string;
  cell(row: T): ReactNode;
  /** `fill` takes the spare width and is cut short; `actions` has a heading for screen readers only. */
  kind?: "fill" | "number" | "actions";
  /** Left out on a narrow screen. */
  minor?: boolean;
}

interface Props<T> {
  label: string;
  rows: T[];
  rowKey(row: T): string;
  columns: (Column<NoInfer<T>> | false)[];
}

export function Table<T>({ label, rows, rowKey, columns }: Props<T>) {
  const shown = columns.filter((column) => column !== false);
  return (
    <div className="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map(({ title, kind, minor }) => (
              <th key={title} scope="col" data-kind={kind} data-minor={minor}>
                {kind === "actions" ? <span className="visually-hidden">{title}</span> : title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {shown.map(({ title, kind, minor, cell }) => (
                <td key={title} data-kind={kind} data-minor={minor}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

const pageSize = 50;

/** A table that renders one page of its rows, and so stays quick with thousands. A new key starts it over. */
export function PagedTable<T>({ rows, ...table }: Props<T>) {
  const [wanted, setPage] = useState(0);
  const last = Math.max(0, Math.ceil(rows.length / pageSize) - 1);
  const page = Math.min(wanted, last);
  const shown = rows.slice(page * pageSize, (page + 1) * pageSize);
  return (
    <div className="stack tight">
      <Table {...table} rows={shown} />
      {last > 0 && (
        <div className="row">
          <p className="grow muted" role="status">
            {formatCount(page * pageSize + 1)}–{formatCount(page * pageSize + shown.length)} of{" "}
            {formatCount(rows.length)}
          </p>
          <IconButton
            icon={ChevronLeft}
            label="Previous page"
            disabled={page === 0}
            onClick={() => setPage(page - 1)}
          />
          <IconButton
            icon={ChevronRight}
            label="Next page"
            disabled={page === last}
            onClick={() => setPage(page + 1)}
          />
        </div>
      )}
    </div>
  );
}

export const None = () => <span className="muted">—</span>;
