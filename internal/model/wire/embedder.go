package wire

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
)

// A token is at least a byte, so these keep within OpenAI's 8,192 tokens a text and 300,000 a
// request. The count is Gemini's.
const (
	maxTextBytes  = 8000
	maxBatchBytes = 290_000
	maxBatchTexts = 100
)

// Batch makes one attempt to embed a few texts.
type Batch func(ctx context.Context, texts []string) ([][]float32, error)

// NewEmbedder completes a batch into an embedder.
func NewEmbedder(provider *model.Provider, batch Batch) model.Embedder {
	return &embedder{provider: *provider, batch: batch}
}

type embedder struct {
	provider model.Provider
	batch    Batch
}

var errVectors = &model.Error{Message: "the reply does not hold one vector of one length for each text"}

func (e *embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for most := maxBatchTexts; len(vectors) < len(texts); {
		batch := nextBatch(texts[len(vectors):], most)
		err := retry(ctx, &e.provider, func() error {
			got, err := e.batch(ctx, batch)
			if err != nil {
				return err
			}
			vectors = append(vectors, got...)
			if len(got) != len(batch) || slices.ContainsFunc(got, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }) {
				return errVectors
			}
			return nil
		}, func() bool { return true })
		if len(batch) > 1 && mayBeTooMany(err) {
			most = (len(batch) + 1) / 2
		} else if err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

// mayBeTooMany goes by the status, as servers have no common words for a batch that is too large.
func mayBeTooMany(err error) bool {
	failure, atFault := invalid(err)
	return atFault || failure != nil && (failure.ContextOverflow || failure.Status == http.StatusRequestEntityTooLarge)
}

func nextBatch(texts []string, most int) (batch []string) {
	size := 0
	for _, text := range texts[:min(len(texts), most)] {
		text = cmp.Or(strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], ""), " ")
		if size += len(text); size > maxBatchBytes {
			break
		}
		batch = append(batch, text)
	}
	return batch
}
