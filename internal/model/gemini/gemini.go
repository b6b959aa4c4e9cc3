// Package gemini speaks the Gemini API with an API key.
package gemini

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"

	"google.golang.org/genai"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const version = "v1beta"

// The model's name becomes part of the URL.
var modelName = regexp.MustCompile(`^(models/|tunedModels/)?[A-Za-z0-9][A-Za-z0-9._-]*$`)

// open sets everything that the SDK would otherwise take from the environment.
func open(ctx context.Context, provider *model.Provider, client *http.Client, name string) (*genai.Models, error) {
	if provider.APIKey == "" {
		return nil, &model.Error{Message: "api_key is not set", Auth: true}
	}
	if !modelName.MatchString(name) {
		return nil, &model.Error{Message: "the model's name may hold only letters, digits, ., _ and -"}
	}
	sdk, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: provider.APIKey, HTTPClient: client,
		HTTPOptions: genai.HTTPOptions{BaseURL: strings.TrimSuffix(provider.Address(), "/"+version), APIVersion: version},
	})
	if err != nil {
		return nil, errors.New("the Gemini client could not be set up") // the SDK's error prints its configuration
	}
	return sdk.Models, nil
}

// New returns a client that sends everything through client.
func New(provider *model.Provider, client *http.Client) model.Client {
	return wire.NewClient(provider, func(ctx context.Context, request wire.Request, emit func(model.Delta)) (model.Response, error) {
		recorded := wire.Bounded(client)
		stream := &recorder{next: recorded.Transport}
		recorded.Transport = stream
		models, err := open(ctx, provider, recorded, request.Model)
		if err != nil {
			return model.Response{}, err
		}
		config := &genai.GenerateContentConfig{HTTPOptions: &genai.HTTPOptions{
			ExtrasRequestProvider: func(jsonvalue.Object) jsonvalue.Object { return encode(request) },
		}}
		for chunk, err := range models.GenerateContentStream(ctx, request.Model, nil, config) {
			if inStream, ok := errors.AsType[genai.APIError](err); ok {
				return model.Response{}, wire.Failure(0, jsonvalue.Encode(inStream))
			} else if err != nil {
				return model.Response{}, err
			}
			relay(chunk, emit)
		}
		return decode(stream.data.Bytes())
	})
}

func relay(chunk *genai.GenerateContentResponse, emit func(model.Delta)) {
	if len(chunk.Candidates) == 0 || chunk.Candidates[0] == nil || chunk.Candidates[0].Content == nil {
		return
	}
	for _, part := range chunk.Candidates[0].Content.Parts {
		switch {
		case part == nil:
		case part.Thought:
			emit(model.Delta{Reasoning: part.Text})
		default:
			emit(model.Delta{Text: part.Text})
		}
	}
}

// recorder keeps the stream's own bytes, because the SDK rounds every argument to a float64.
type recorder struct {
	next http.RoundTripper
	data bytes.Buffer
}

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(response.Body, &r.data), response.Body}
	}
	return response, err
}

// NewEmbedder returns an embedder on batchEmbedContents.
func NewEmbedder(provider *model.Provider, client *http.Client) model.Embedder {
	return wire.NewEmbedder(provider, func(ctx context.Context, texts []string) ([][]float32, error) {
		models, err := open(ctx, provider, wire.Bounded(client), provider.EmbeddingModel)
		if err != nil {
			return nil, err
		}
		contents := make([]*genai.Content, len(texts))
		for i, text := range texts {
			contents[i] = genai.NewContentFromText(text, genai.RoleUser)
		}
		reply, err := models.EmbedContent(ctx, provider.EmbeddingModel, contents, nil)
		if err != nil {
			return nil, err
		}
		vectors := make([][]float32, len(reply.Embeddings))
		for i, embedding := range reply.Embeddings {
			if embedding != nil {
				vectors[i] = embedding.Values
			}
		}
		return vectors, nil
	})
}
