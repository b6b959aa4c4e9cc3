import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { ApiError, hasStatus } from "./client";

function noticeSignOut(error: Error) {
  if (hasStatus(error, 401)) void cache.invalidateQueries({ queryKey: ["session"] });
}

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({
    onError: noticeSignOut,
    // One change can reach far (a rename rewrites agents), so whatever is on screen is read again.
    onSuccess: () => void cache.invalidateQueries(),
  }),
  defaultOptions: {
    queries: {
      // Sharing copies objects member by member, which would turn an exact number into a plain object.
      structuralSharing: false,
      networkMode: "always",
      retry: (failures, error) =>
        failures < 1 && error instanceof ApiError && (error.status === 0 || error.status >= 500),
    },
    mutations: { networkMode: "always" },
  },
});
