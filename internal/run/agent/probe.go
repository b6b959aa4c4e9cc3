package agent

import (
	"context"
	"errors"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
)

// Probe asks a provider's model for a word, to see that address, key and model name are right.
func (r *Runner) Probe(ctx context.Context, organisation string, provider *model.Provider, name string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_, err := r.connect(organisation, provider).Stream(ctx, model.Request{
		Model: name, MaxTokens: 64, Messages: []model.Message{model.TextMessage(model.RoleUser, "Answer with the word: ready")},
	}, nil)
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Unanswered {
		return nil // a model may spend so few tokens on reasoning alone
	}
	return err
}
