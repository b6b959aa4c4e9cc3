import { useInfiniteQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import { TextControl } from "../form/inputs";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice, Notice } from "../ui/states";
import { ImportServers } from "./ImportServers";

/** Searches the MCP Registry. Nothing is sent there until the builder asks. */
export function Registry({ onClose }: { onClose(): void }) {
  const [typed, setTyped] = useState("");
  const [q, setQ] = useState<string>();
  const [chosen, setChosen] = useState<Schemas["Registered"]>();
  const query = useInfiniteQuery({
    queryKey: ["mcp registry", q],
    queryFn: ({ pageParam: cursor }) => body(api.GET("/api/v1/mcp_registry", { params: { query: { q, cursor } } })),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    enabled: q !== undefined,
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  if (chosen) return <ImportServers registered={chosen} onBack={() => setChosen(undefined)} onClose={onClose} />;
  const found = query.data?.pages.flatMap(({ items }) => items);
  return (
    <Dialog title="Search the registry" size="wide" onClose={onClose}>
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          if (query.isError) void query.refetch();
          setQ(typed.trim());
        }}
      >
        <div className="grow">
          <TextControl label="Part of a name" hideLabel placeholder="Part of a name" text={typed} onText={setTyped} />
        </div>
        <Button type="submit" variant="primary" busy={query.isFetching}>
          Search
        </Button>
      </form>
      <ErrorNotice error={query.error} />
      {query.data?.pages[0]?.off ? (
        <Notice>The operator has switched the registry off.</Notice>
      ) : (
        found?.length === 0 && <p className="muted">No remote server was found. Programs are not listed.</p>
      )}
      {found?.map((server) => (
        <article key={server.name} className="row" aria-label={server.name}>
          <div className="grow lines">
            <span className="name truncate">{server.name}</span>
            <span>{server.description}</span>
            <span className="muted truncate">{server.url}</span>
          </div>
          <Button small onClick={() => setChosen(server)}>
            Choose
          </Button>
        </article>
      ))}
      {query.hasNextPage && (
        <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
          Show more
        </Button>
      )}
    </Dialog>
  );
}
