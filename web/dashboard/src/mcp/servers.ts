import { queryOptions } from "@tanstack/react-query";
import { cache } from "../api/cache";
import { api, body, named } from "../api/client";
import { everything, toolsQuery } from "../api/queries";
import type { McpServer, User } from "../api/types";

export const serversQuery = queryOptions({
  queryKey: ["mcp servers"],
  queryFn: () => everything((query) => api.GET("/api/v1/mcp_servers", { params: { query } })),
});

export const serverQuery = (name: string) =>
  queryOptions({
    queryKey: ["mcp server", name],
    queryFn: () => body(api.GET("/api/v1/mcp_servers/{name}", named(name))),
  });

/** Asks a server for its tools, which needs the write scope. */
export const offersQuery = (name: string, user?: User) =>
  queryOptions({
    queryKey: ["mcp offers", name, user],
    async queryFn() {
      const found = await body(api.POST("/api/v1/mcp_servers/{name}/discover", { ...named(name), body: { user } }));
      // Asking also marks the tools that the server has changed.
      void cache.invalidateQueries(toolsQuery);
      return found;
    },
  });

/** Each user has their own credential for such a server, so it can be asked only as one of them. */
export const isPersonal = ({ auth, headers = [] }: McpServer) =>
  Boolean(auth?.end_user) ||
  auth?.type === "end_user_token" ||
  headers.some(({ value }) => String(value).includes("{{"));

export const addressOf = ({ url, command, args = [] }: McpServer) => url ?? [command, ...args].join(" ");
