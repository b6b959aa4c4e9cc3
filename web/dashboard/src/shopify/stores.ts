import { queryOptions } from "@tanstack/react-query";
import { api, body } from "../api/client";
import type { Connection, Schemas } from "../api/types";

export type Action = Schemas["Shopify"]["action"];

export const shopifyQuery = queryOptions({
  queryKey: ["shopify"],
  queryFn: () => body(api.GET("/api/v1/shopify")),
  staleTime: "static",
});

export const isStore = ({ app }: Connection) => app === "shopify";

/** The shopper's page answers these, so they need no store. */
export const isCartAction = (action: Action) => action.endsWith("_cart");
