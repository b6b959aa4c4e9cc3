// Package openaisdk holds what the two adapters on OpenAI's SDK share.
package openaisdk

import (
	"context"
	"errors"
	"net/http"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Options are for one of the SDK's services. Its NewClient is avoided, as that reads the environment.
func Options(provider *model.Provider, client *http.Client) []option.RequestOption {
	options := []option.RequestOption{
		option.WithBaseURL(provider.Address() + "/"), option.WithHTTPClient(wire.Bounded(client)), option.WithMaxRetries(0),
	}
	if provider.APIKey != "" {
		options = append(options, option.WithAPIKey(provider.APIKey))
	}
	return options
}

// Body replaces the SDK's typed parameters, which cannot hold unknown fields or exact numbers.
func Body(body jsonvalue.Object) option.RequestOption {
	return option.WithRequestBody("application/json", []byte(jsonvalue.Encode(body)))
}

// Explain reads an error that arrived inside a stream.
func Explain(err error) error {
	if inStream, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return wire.Failure(0, inStream.Event.Data)
	}
	return err
}

// NewEmbedder returns an embedder on the /embeddings endpoint.
func NewEmbedder(provider *model.Provider, client *http.Client) model.Embedder {
	service, name := sdk.NewEmbeddingService(Options(provider, client)...), provider.EmbeddingModel
	return wire.NewEmbedder(provider, func(ctx context.Context, texts []string) ([][]float32, error) {
		reply, err := service.New(ctx, sdk.EmbeddingNewParams{Model: name, Input: sdk.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts}})
		if err != nil {
			return nil, err
		}
		vectors := make([][]float32, len(reply.Data))
		for position, item := range reply.Data {
			// Some servers leave the index out, or give every item 0.
			if i := int(item.Index); i >= 0 && i < len(vectors) && vectors[i] == nil {
				position = i
			}
			vectors[position] = make([]float32, len(item.Embedding))
			for i, component := range item.Embedding {
				vectors[position][i] = float32(component)
			}
		}
		return vectors, nil
	})
}
