import { useMutation, useQuery } from "@tanstack/react-query";
import { Cpu, RefreshCw } from "lucide-react";
import { useCan } from "../access/session";
import { api, body, named } from "../api/client";
import { providersQuery } from "../api/queries";
import { formatCount } from "../lib/format";
import { CreateButton, DeleteButton, OpenButton } from "../ui/actions";
import { Button } from "../ui/Button";
import { Section } from "../ui/Page";
import { Empty, ErrorNotice, Loaded, LoadedList } from "../ui/states";
import { None, Table } from "../ui/Table";
import { ProviderDialog, ProviderTest, providerTypes } from "./ProviderDialogs";

export function Providers() {
  const query = useQuery(providersQuery);
  const canWrite = useCan("write");
  return (
    <Section
      plain
      title="Model and embedding providers"
      description="Agents chat through a model. An embedding model helps them to select among many tools."
      actions={
        <CreateButton label="Add provider" scope="write">
          {(close) => <ProviderDialog onClose={close} />}
        </CreateButton>
      }
    >
      <LoadedList
        query={query}
        empty={
          <Empty icon={Cpu} title="No providers yet">
            Add OpenAI, Anthropic, Gemini, or a compatible server such as Ollama.
          </Empty>
        }
      >
        {(providers) => (
          <Table
            label="Providers"
            rows={providers}
            rowKey={({ name }) => name}
            columns={[
              { title: "Provider", cell: ({ name }) => <span className="name">{name}</span> },
              { title: "Type", minor: true, cell: ({ type }) => providerTypes[type] },
              {
                title: "Address",
                kind: "fill",
                minor: true,
                cell: ({ base_url }) => <span className="muted">{base_url ?? "The vendor's own"}</span>,
              },
              { title: "Embedding model", minor: true, cell: ({ embedding_model }) => embedding_model ?? <None /> },
              canWrite && {
                title: "Actions",
                kind: "actions",
                cell: (provider) => (
                  <div className="row">
                    <OpenButton label="Test connection">
                      {(close) => <ProviderTest provider={provider} onClose={close} />}
                    </OpenButton>
                    <OpenButton label="Edit">
                      {(close) => <ProviderDialog stored={provider} onClose={close} />}
                    </OpenButton>
                    <DeleteButton
                      verb="Delete"
                      what={provider.name}
                      onConfirm={() => api.DELETE("/api/v1/providers/{name}", named(provider.name))}
                    >
                      Its key goes with it. A provider that an agent uses cannot be deleted.
                    </DeleteButton>
                  </div>
                ),
              },
            ]}
          />
        )}
      </LoadedList>
      {query.data?.some((provider) => provider.embedding_model) && <EmbeddingProgress />}
    </Section>
  );
}

function EmbeddingProgress() {
  const canWrite = useCan("write");
  const query = useQuery({
    queryKey: ["embedding progress"],
    queryFn: async () => (await body(api.GET("/api/v1/embeddings"))).items,
    refetchInterval: ({ state }) => (state.data?.some(({ pending }) => pending > 0) ? 1000 : false),
  });
  const again = useMutation({ mutationFn: () => api.POST("/api/v1/embeddings") });
  return (
    <Section
      title="Embeddings"
      actions={
        canWrite &&
        query.data?.some(({ failed }) => failed > 0) && (
          <Button small icon={RefreshCw} busy={again.isPending} onClick={() => again.mutate()}>
            Re-embed failed
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {(providers) =>
          providers.map(({ provider, embedded, failed, pending }) => (
            <div key={provider} className="row wrap loose">
              <span className="name">{provider}</span>
              <progress
                className="grow"
                aria-label={`Tools embedded by ${provider}`}
                value={embedded}
                max={embedded + failed + pending || 1}
              />
              <span className="muted">
                {formatCount(embedded)} embedded, {formatCount(failed)} failed, {formatCount(pending)} pending
              </span>
            </div>
          ))
        }
      </Loaded>
      <ErrorNotice error={again.error} />
    </Section>
  );
}
