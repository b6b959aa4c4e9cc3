import { queryOptions } from "@tanstack/react-query";
import { api, body } from "../api/client";
import { everything } from "../api/queries";
import type { Connection, Schemas } from "../api/types";

/** A connection, and how it stands. */
export interface Standing {
  connection: Connection;
  status: Schemas["State"]["status"];
  endUsers: boolean;
  /** A scope has been added since the shared account signed in. */
  lacksScopes?: boolean;
}

export const connectionsQuery = queryOptions({
  queryKey: ["connections"],
  async queryFn(): Promise<Standing[]> {
    const [connections, { items }] = await Promise.all([
      everything((query) => api.GET("/api/v1/connections", { params: { query } })),
      body(api.GET("/api/v1/connection_states")),
    ]);
    const states = new Map(items.map((state) => [state.name, state]));
    return connections.flatMap((connection) => {
      const state = states.get(connection.name);
      return state
        ? [{ connection, status: state.status, endUsers: state.end_users, lacksScopes: state.lacks_scopes }]
        : [];
    });
  },
});

export const isUsable = ({ status, endUsers }: Standing, byEndUser = false) =>
  byEndUser ? endUsers : status === "active";

/** The scheme, host and port of a URL or of a connection's host, which is HTTPS unless it says otherwise. */
export const originOf = (address: string) =>
  URL.parse(address.includes("://") ? address : `https://${address}`)?.origin;
