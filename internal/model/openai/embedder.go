package openai

import (
	"context"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type embeddings struct {
	Data []struct {
		Index  int       `json:"index"`
		Vector []float32 `json:"embedding"`
	} `json:"data"`
}

// NewEmbedder returns an embedder on the /embeddings endpoint, which compatible servers have too.
func NewEmbedder(provider *model.Provider, client *http.Client) model.Embedder {
	service, name := Service(provider, client), provider.EmbeddingModel
	return wire.NewEmbedder(provider, func(ctx context.Context, texts []string) ([][]float32, error) {
		reply, err := wire.Ask[embeddings](ctx, service, "/embeddings", jsonvalue.Object{"model": name, "input": texts})
		vectors := make([][]float32, len(reply.Data))
		for position, item := range reply.Data {
			// Some servers leave the index out, or give every item 0.
			if i := item.Index; i >= 0 && i < len(vectors) && vectors[i] == nil {
				position = i
			}
			vectors[position] = item.Vector
		}
		return vectors, err
	})
}
