import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, type LucideIcon, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { hasStatus } from "../api/client";
import type { Progress } from "../api/progress";
import { capitalise } from "../lib/format";
import { Button } from "./Button";
import type { Tone } from "./Pill";

export function Notice({ tone, children }: { tone?: Tone; children: ReactNode }) {
  return (
    <div className="notice" data-tone={tone} role={tone === "red" ? "alert" : undefined}>
      {tone === "red" || tone === "amber" ? <CircleAlert /> : <Info />}
      <div className="grow">{children}</div>
    </div>
  );
}

export const ErrorNotice = ({ error }: { error: Error | null }) =>
  error && <Notice tone="red">{capitalise(error.message)}</Notice>;

export function Empty({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <span className="tile">
        <Icon />
      </span>
      <p className="strong">{title}</p>
      {children && <p className="muted">{children}</p>}
      {action && <div className="row">{action}</div>}
    </div>
  );
}

export const NoMatches = ({ what }: { what: string }) => (
  <Empty icon={SearchX} title={`No ${what} match`}>
    Try other words or fewer filters.
  </Empty>
);

/** How far long work is. Without a total, it only shows that there is some. */
export const Meter = ({ progress, children }: { progress?: Progress; children: string }) => (
  <p className="row muted" ref={reveal}>
    <progress aria-label={children} value={progress?.total ? progress.done : undefined} max={progress?.total} />
    {children}
  </p>
);

/** As a ref, it brings its element into view. */
export const reveal = (element: HTMLElement | null) => void element?.scrollIntoView({ block: "nearest" });

export const Skeleton = () => (
  <div className="skeleton" role="status" aria-label="Loading">
    <span />
    <span />
    <span />
  </div>
);

interface Query<T> {
  data: T | undefined;
  error: Error | null;
  refetch(): unknown;
}

/** Shows a query's data, or that it is loading or has failed. Data stays on screen when a later read fails. */
export function Loaded<T>({ query, children }: { query: Query<T>; children(data: T): ReactNode }) {
  const { data, error } = query;
  if (data !== undefined) {
    return (
      <>
        {error && <Notice tone="amber">This may be out of date. {capitalise(error.message)}</Notice>}
        {children(data)}
      </>
    );
  }
  if (!error) return <Skeleton />;
  if (hasStatus(error, 404))
    return (
      <Empty icon={SearchX} title="Not found">
        {capitalise(error.message)}
      </Empty>
    );
  return (
    <div role="alert">
      <Empty
        icon={CircleAlert}
        title="This could not be loaded"
        action={<Button onClick={() => query.refetch()}>Try again</Button>}
      >
        {capitalise(error.message)}
      </Empty>
    </div>
  );
}

interface ListProps<T> {
  query: Query<T[]>;
  empty: ReactNode;
  children(items: T[]): ReactNode;
}

/** As Loaded, for a list. `empty` stands in for one with no items. */
export function LoadedList<T>({ query, empty, children }: ListProps<T>) {
  return <Loaded query={query}>{(items) => (items.length === 0 ? empty : children(items))}</Loaded>;
}

/** Shows a list that is read a page at a time. */
export function LoadedPages<T>({ query, ...list }: ListProps<T> & { query: UseInfiniteQueryResult<T[]> }) {
  return (
    <>
      <LoadedList query={query} {...list} />
      {query.hasNextPage && (
        <div className="row centred">
          <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            Load more
          </Button>
        </div>
      )}
    </>
  );
}
