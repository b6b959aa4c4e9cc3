import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { api } from "../../api/client";
import { usePages } from "../../api/queries";
import { Button, IconButton } from "../../ui/Button";
import { ErrorNotice, LoadedPages } from "../../ui/states";

export function LearnedRequests({ tool }: { tool: string }) {
  const learned = usePages(["learned", tool], (page) =>
    api.GET("/api/v1/learned_requests", { params: { query: { ...page, tool } } }),
  );
  const erase = useMutation({
    mutationFn: (id?: string) => api.DELETE("/api/v1/learned_requests", { params: { query: { tool, id } } }),
  });
  return (
    <LoadedPages query={learned} empty={null}>
      {(requests) => (
        <div className="stack tight">
          <div className="row">
            <h3 className="grow">Learned from successful calls</h3>
            <Button small onClick={() => erase.mutate(undefined)}>
              Erase all
            </Button>
          </div>
          {requests.map(({ id, text, user }) => (
            <div key={id} className="row">
              <span className="grow truncate" title={text}>
                {text}
              </span>
              <span className="muted truncate">{user}</span>
              <IconButton icon={X} label={`Erase "${text}"`} onClick={() => erase.mutate(id)} />
            </div>
          ))}
          <ErrorNotice error={erase.error} />
        </div>
      )}
    </LoadedPages>
  );
}
