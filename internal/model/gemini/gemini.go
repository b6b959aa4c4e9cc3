// Package gemini speaks the Gemini API with an API key.
package gemini

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const version = "/v1beta"

func service(provider *model.Provider, client *http.Client) wire.Service {
	return wire.Service{
		Client: client, Address: strings.TrimSuffix(provider.Address(), version) + version + "/",
		Header: http.Header{"X-Goog-Api-Key": {provider.APIKey}},
	}
}

var modelName = regexp.MustCompile(`^(models/|tunedModels/)?[A-Za-z0-9][A-Za-z0-9._-]*$`)

// resource is a model's name as it stands in the URL.
func resource(name string) (string, error) {
	switch {
	case !modelName.MatchString(name):
		return "", &model.Error{Message: "the model's name may hold only letters, digits, ., _ and -"}
	case strings.Contains(name, "/"):
		return name, nil
	}
	return "models/" + name, nil
}

// New returns a client that sends everything through client.
func New(provider *model.Provider, client *http.Client) model.Client {
	return wire.NewClient(provider, service(provider, client), func(request wire.Request) (wire.Exchange, error) {
		name, err := resource(request.Model)
		return wire.Exchange{Path: name + ":streamGenerateContent?alt=sse", Body: encode(request), Reply: new(reply)}, err
	})
}

type embeddings struct {
	Items []struct {
		Vector []float32 `json:"values"`
	} `json:"embeddings"`
}

// NewEmbedder returns an embedder on batchEmbedContents.
func NewEmbedder(provider *model.Provider, client *http.Client) model.Embedder {
	return wire.NewEmbedder(provider, func(ctx context.Context, texts []string) (vectors [][]float32, err error) {
		name, err := resource(provider.EmbeddingModel)
		if err != nil {
			return nil, err
		}
		requests := make([]jsonvalue.Object, len(texts))
		for i, text := range texts {
			requests[i] = jsonvalue.Object{"model": name, "content": content{Role: "user", Parts: []part{{Text: &text}}}}
		}
		reply, err := wire.Ask[embeddings](ctx, service(provider, client), name+":batchEmbedContents", jsonvalue.Object{"requests": requests})
		for _, item := range reply.Items {
			vectors = append(vectors, item.Vector)
		}
		return vectors, err
	})
}
