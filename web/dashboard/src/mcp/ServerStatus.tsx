import { useQuery } from "@tanstack/react-query";
import { useCan } from "../access/session";
import type { McpServer } from "../api/types";
import { Pill } from "../ui/Pill";
import { isPersonal, offersQuery } from "./servers";

export const wantsSignIn = (error: { code: string; message: string }) =>
  error.code === "CONNECTION_REQUIRED" || error.message.includes("HTTP 401");

/** Whether the server lists its tools now. Only a builder may ask it. */
export function ServerStatus({ server }: { server: McpServer }) {
  const canWrite = useCan("write");
  const personal = isPersonal(server);
  const { data, error } = useQuery({ ...offersQuery(server.name), enabled: canWrite && !personal, staleTime: 10_000 });
  if (personal) return <Pill tone="accent">Each user signs in</Pill>;
  if (!canWrite) return null;
  if (!data) return <Pill title={error?.message}>{error ? "Unknown" : "Checking"}</Pill>;
  if (!data.error) return <Pill tone="green">Online</Pill>;
  return wantsSignIn(data.error) ? (
    <Pill tone="amber">Needs authentication</Pill>
  ) : (
    <Pill tone="red" title={data.error.message}>
      Unavailable
    </Pill>
  );
}
