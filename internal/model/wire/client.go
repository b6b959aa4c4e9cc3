// Package wire holds what all adapters share: a sound history, limits, errors and retries.
package wire

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"regexp"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/toolformat"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Request is a step that is ready to be encoded. In its messages, each assistant message with calls
// is followed by one tool message with their results in order, arguments are JSON objects, and all
// opaque data is the provider's own.
type Request struct {
	model.Request
	Declarations []jsonvalue.Raw
}

// Step makes one attempt in one provider's format.
type Step func(ctx context.Context, request Request, emit func(model.Delta)) (model.Response, error)

// NewClient completes a step into a client.
func NewClient(provider *model.Provider, step Step) model.Client {
	return &client{provider: *provider, step: step}
}

type client struct {
	provider model.Provider
	step     Step
}

func (c *client) Stream(ctx context.Context, request model.Request, emit func(model.Delta)) (model.Response, error) {
	source := tool.Digest(string(c.provider.Type), c.provider.Name, c.provider.Address(), request.Model)
	prepared := Request{Request: request}
	prepared.Messages = sound(request.Messages, source)
	for _, t := range request.Tools {
		declaration, err := toolformat.Declare(c.provider.Format(), t.Name, t.Description, t.Schema)
		if err != nil {
			return model.Response{}, &model.Error{Message: fmt.Sprintf("tool %s: %v", t.Name, err)}
		}
		prepared.Declarations = append(prepared.Declarations, declaration)
	}
	var (
		response model.Response
		emitted  bool
	)
	relay := func(delta model.Delta) {
		if delta != (model.Delta{}) && emit != nil {
			emitted = true
			emit(delta)
		}
	}
	attempt := func() (err error) {
		response, err = c.step(ctx, prepared, relay)
		return err
	}
	// Text that has been shown cannot be taken back.
	unseen := func() bool { return !emitted }
	err := retry(ctx, &c.provider, attempt, unseen)
	if Refuses(err, aboutTemperature) && prepared.Temperature != nil {
		prepared.Temperature = nil
		err = retry(ctx, &c.provider, attempt, unseen)
	}
	// Otherwise one signature that is no longer honoured would end the conversation for good.
	if Refuses(err, aboutSignature) {
		prepared.Messages = sound(request.Messages, "")
		err = retry(ctx, &c.provider, attempt, unseen)
	}
	if err != nil {
		return model.Response{}, err
	}
	response.Message.Role, response.Message.Source = model.RoleAssistant, source
	finishCalls(&response, request.Messages)
	return response, nil
}

var (
	aboutTemperature = regexp.MustCompile(`(?i)temperature.*(support|deprecat)|support.*temperature`)
	aboutSignature   = regexp.MustCompile(`(?i)signature|different conversation|encrypted.content`)
	portableID       = regexp.MustCompile(`^[A-Za-z0-9_-]{1,40}$`)
)

// Refuses reports whether err is an HTTP 400 whose message matches.
func Refuses(err error, about *regexp.Regexp) bool {
	failure, ok := errors.AsType[*model.Error](err)
	return ok && failure.Status == http.StatusBadRequest && about.MatchString(failure.Message)
}

// finishCalls replaces the ids that are missing, repeated or not legal with every provider.
func finishCalls(response *model.Response, history []model.Message) {
	used := map[string]bool{}
	for _, message := range history {
		for _, call := range message.Calls() {
			used[call.ID] = true
		}
	}
	for _, part := range response.Message.Parts {
		call := part.Call
		if call == nil {
			continue
		}
		if used[call.ID] || !portableID.MatchString(call.ID) {
			call.ID = "call_" + rand.Text()
		}
		used[call.ID] = true
		// A call that was cut off before its arguments must not pass for one that has none.
		if call.Arguments == "" && response.Stop == model.StopLength {
			call.Arguments = "{"
		} else if call.Arguments == "" {
			call.Arguments = "{}"
		}
		if response.Stop == model.StopEnd {
			response.Stop = model.StopCalls
		}
	}
}

const (
	retries    = 3
	firstDelay = 250 * time.Millisecond
	// longestDelay is as long as a person in a chat is kept waiting for one retry.
	longestDelay = 30 * time.Second
)

func retry(ctx context.Context, provider *model.Provider, attempt func() error, allowed func() bool) error {
	for tried := 0; ; tried++ {
		err := attempt()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		failure := explain(provider, err)
		if !failure.Retryable || tried == retries || failure.RetryAfter > longestDelay || !allowed() {
			return failure
		}
		delay := failure.RetryAfter
		if delay == 0 {
			delay = firstDelay<<tried + mathrand.N(firstDelay)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay):
		}
	}
}
