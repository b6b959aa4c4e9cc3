import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { RefreshCw } from "lucide-react";
import { api, body, named } from "../../api/client";
import { Button } from "../../ui/Button";
import { Section } from "../../ui/Page";
import { StatusPill } from "../../ui/Pill";
import { ErrorNotice, LoadedList } from "../../ui/states";

export function EmbeddingsSection({ tool }: { tool: string }) {
  const query = useQuery({
    queryKey: ["tool embeddings", tool],
    queryFn: async () => (await body(api.GET("/api/v1/tools/{name}/embeddings", named(tool)))).items,
    refetchInterval: ({ state }) => (state.data?.some((embedding) => embedding.state === "pending") ? 1000 : false),
  });
  const again = useMutation({ mutationFn: () => api.POST("/api/v1/tools/{name}/embeddings", named(tool)) });
  return (
    <Section
      title="Embeddings"
      description="Each embedding provider turns the description into a vector, by which agents select the tool."
      actions={
        Boolean(query.data?.length) && (
          <Button small icon={RefreshCw} busy={again.isPending} onClick={() => again.mutate()}>
            Re-embed
          </Button>
        )
      }
    >
      <LoadedList
        query={query}
        empty={
          <p className="muted">
            No{" "}
            <Link to="/settings/{-$section}" params={{ section: "providers" }}>
              provider
            </Link>{" "}
            has an embedding model, so selection goes by keywords.
          </p>
        }
      >
        {(states) =>
          states.map(({ provider, state, reason }) => (
            <div key={provider} className="row">
              <span className="name">{provider}</span>
              <StatusPill status={state} />
              <span className="grow muted">{reason}</span>
            </div>
          ))
        }
      </LoadedList>
      <ErrorNotice error={again.error} />
    </Section>
  );
}
