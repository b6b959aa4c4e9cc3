// Package providers picks the adapter for a provider.
package providers

import (
	"net/http"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/anthropic"
	"github.com/toolcrib/toolcrib/internal/model/compatible"
	"github.com/toolcrib/toolcrib/internal/model/gemini"
	"github.com/toolcrib/toolcrib/internal/model/openai"
)

// Open returns the client of a checked provider. It does no I/O; client is the organisation's guarded one.
func Open(p *model.Provider, client *http.Client) model.Client {
	switch p.Type {
	case model.OpenAI:
		return openai.New(p, client)
	case model.Anthropic:
		return anthropic.New(p, client)
	case model.Gemini:
		return gemini.New(p, client)
	default:
		return compatible.New(p, client)
	}
}

// OpenEmbedder is like [Open], and returns nil for a provider without an embedding model.
func OpenEmbedder(p *model.Provider, client *http.Client) model.Embedder {
	switch {
	case p.EmbeddingModel == "":
		return nil
	case p.Type == model.Gemini:
		return gemini.NewEmbedder(p, client)
	default:
		return openai.NewEmbedder(p, client)
	}
}
