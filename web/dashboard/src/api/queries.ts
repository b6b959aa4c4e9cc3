import { type QueryKey, queryOptions, type UseQueryOptions, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { api, body, identified, named } from "./client";
import type { Call, Page } from "./types";

type Paging = { cursor: string; limit: number };

/** Reads a list to its end. */
export async function everything<T>(read: (query: Paging) => Promise<{ data?: Page<T> }>): Promise<T[]> {
  const items: T[] = [];
  let cursor = "";
  do {
    const page = await body(read({ cursor, limit: 1000 }));
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/** Reads a list a page at a time, and again every `refetchInterval` milliseconds if that is given. */
export function usePages<T>(
  queryKey: QueryKey,
  read: (query: Paging) => Promise<{ data?: Page<T> }>,
  refetchInterval?: number,
) {
  return useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => body(read({ cursor: pageParam, limit: 50 })),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor || undefined,
    select: (data) => data.pages.flatMap((page) => page.items),
    refetchInterval,
  });
}

/** The names in a list, to choose from. There are none until it has been read. */
export function useNames<T extends { name: string }>(list: UseQueryOptions<T[], Error, T[], string[]>): string[] {
  return useQuery(list).data?.map(({ name }) => name) ?? [];
}

export const toolsQuery = queryOptions({
  queryKey: ["tools"],
  queryFn: async () => (await body(api.GET("/api/v1/tool_summaries"))).items,
  staleTime: 5000,
});

export const toolQuery = (name: string) =>
  queryOptions({ queryKey: ["tool", name], queryFn: () => body(api.GET("/api/v1/tools/{name}", named(name))) });

export const toolDetailsQuery = (name: string) =>
  queryOptions({
    queryKey: ["tool details", name],
    queryFn: () => body(api.GET("/api/v1/tools/{name}/details", named(name))),
  });

export const toolboxesQuery = queryOptions({
  queryKey: ["toolboxes"],
  queryFn: () => everything((query) => api.GET("/api/v1/toolboxes", { params: { query } })),
});

export const agentsQuery = queryOptions({
  queryKey: ["agents"],
  queryFn: () => everything((query) => api.GET("/api/v1/agents", { params: { query } })),
});

export const readAgent = (name: string) => body(api.GET("/api/v1/agents/{name}", named(name)));

export const agentQuery = (name: string) => queryOptions({ queryKey: ["agent", name], queryFn: () => readAgent(name) });

export const providersQuery = queryOptions({
  queryKey: ["providers"],
  queryFn: () => everything((query) => api.GET("/api/v1/providers", { params: { query } })),
});

export const connectorsQuery = queryOptions({
  queryKey: ["connectors"],
  queryFn: async () => (await body(api.GET("/api/v1/connectors"))).items,
  staleTime: "static",
});

export const importsQuery = queryOptions({
  queryKey: ["imports"],
  queryFn: async () => (await body(api.GET("/api/v1/applications"))).items,
});

export const isFinished = (work: { status: Call["status"] }) => work.status === "succeeded" || work.status === "failed";

/** An async event stays open after its call has ended. */
const isSettled = (call: Call) => isFinished(call) && call.event?.status !== "open";

/** One call, followed until it ends. */
export const callQuery = (id: string) =>
  queryOptions({
    queryKey: ["call", id],
    queryFn: () => body(api.GET("/api/v1/calls/{id}", identified(id))),
    refetchInterval: ({ state }) => (state.data && !isSettled(state.data) ? 1000 : false),
  });

export const wholeResult = async (id: string) =>
  (await body(api.GET("/api/v1/calls/{id}/result", identified(id)))).content;

/** One run's trace, followed until it ends. */
export const runQuery = (id: string) =>
  queryOptions({
    queryKey: ["run", id],
    queryFn: () => body(api.GET("/api/v1/runs/{id}", identified(id))),
    refetchInterval: ({ state }) =>
      state.data && !(isFinished(state.data) && state.data.calls.every(isSettled)) ? 1000 : false,
  });

/** An approval's own record, which has the private note that a call's copy lacks. */
export const approvalQuery = (id: string) =>
  queryOptions({ queryKey: ["approval", id], queryFn: () => body(api.GET("/api/v1/approvals/{id}", identified(id))) });

export const membersQuery = queryOptions({
  queryKey: ["members"],
  queryFn: async () => (await body(api.GET("/api/v1/members"))).items,
});

export const groupsQuery = queryOptions({
  queryKey: ["groups"],
  queryFn: () => everything((query) => api.GET("/api/v1/groups", { params: { query } })),
});
