// Package wire holds what all adapters share: a sound history, the stream, limits, errors and retries.
//
// The providers' SDKs are not used. They would double the build, and they round numbers and drop the
// fields that they do not know. The module in ../sdkcheck holds the adapters against them.
package wire

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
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
	refusals     []string
}

// Refusals counts the times that the server has called this request invalid in words that match.
// Servers differ in the settings that they take, so an adapter leaves out or rewords one that was refused.
func (r Request) Refusals(about *regexp.Regexp) (count int) {
	for _, message := range r.refusals {
		if about.MatchString(message) {
			count++
		}
	}
	return count
}

// Adapter puts a request in one provider's format.
type Adapter func(Request) (Exchange, error)

// Exchange is one attempt: what to post, and what reads the answer.
type Exchange struct {
	Path  string
	Body  jsonvalue.Object
	Reply Reply
}

// Reply joins the events of one stream.
type Reply interface {
	// Add takes the data of an event.
	Add(data []byte, emit func(model.Delta)) error
	// Response also gives the provider's own word for why the model stopped, if it sent one.
	// Stop is empty unless that word is known.
	Response() (response model.Response, reason string)
}

// NewClient completes an adapter into a client.
func NewClient(provider *model.Provider, service Service, adapter Adapter) model.Client {
	return &client{provider: *provider, service: service, adapter: adapter}
}

type client struct {
	provider model.Provider
	service  Service
	adapter  Adapter
}

// maxRewordings is more than any adapter has settings to give up.
const maxRewordings = 10

func (c *client) Stream(ctx context.Context, request model.Request, emit func(model.Delta)) (response model.Response, err error) {
	prepared := Request{Request: request}
	for _, t := range request.Tools {
		declaration, err := toolformat.Declare(c.provider.Format(), t.Name, t.Description, t.Schema)
		if err != nil {
			return response, &model.Error{Message: fmt.Sprintf("tool %s: %v", t.Name, err)}
		}
		prepared.Declarations = append(prepared.Declarations, declaration)
	}
	shown := false
	relay := func(delta model.Delta) {
		if delta != (model.Delta{}) && emit != nil {
			shown = shown || delta.Text != ""
			emit(delta)
		}
	}
	err = retry(ctx, &c.provider, func() (err error) {
		response, err = c.negotiate(ctx, &prepared, relay)
		return err
	}, func() bool { return !shown })
	if err != nil {
		return model.Response{}, err
	}
	response.Message.Role, response.Message.Source = model.RoleAssistant, c.source(request)
	c.finishCalls(&response, request.Messages)
	return response, nil
}

// negotiate sends the request again for as long as the server's refusals change it.
func (c *client) negotiate(ctx context.Context, request *Request, emit func(model.Delta)) (response model.Response, err error) {
	var refused jsonvalue.Raw
	for range maxRewordings {
		exchange, unfit := c.adapter(c.concede(*request))
		if unfit != nil {
			return response, unfit
		}
		body := jsonvalue.Encode(exchange.Body)
		if bytes.Equal(body, refused) {
			break
		}
		response, err = c.attempt(ctx, request.Tools, exchange, body, emit)
		failure, atFault := invalid(err)
		if !atFault && !refusesImages(request, err) {
			break
		}
		refused, request.refusals = body, append(request.refusals, failure.Message)
	}
	return response, err
}

func (c *client) source(request model.Request) string {
	return tool.Digest(string(c.provider.Type), c.provider.Name, c.provider.Address(), request.Model)
}

var (
	aboutTemperature = regexp.MustCompile(`(?i)temperature`)
	aboutSignature   = regexp.MustCompile(`(?i)signature|different conversation|encrypted.content`)
	aboutCallID      = regexp.MustCompile(`(?i)call[ _.]id|tool_calls\S*\.id`)
)

// concede makes the history sound, and gives up what was refused and reads the same in every format.
func (c *client) concede(request Request) Request {
	if request.Refusals(aboutTemperature) > 0 {
		request.Temperature = nil
	}
	// Otherwise one signature that is no longer honoured would end the conversation for good.
	signed, named := request.Refusals(aboutSignature) == 0, request.Refusals(aboutCallID) == 0
	source := c.source(request.Request)
	request.Messages = sound(request.Messages, func(message model.Message) (opaque, ids bool) {
		return signed && message.Source == source, named && message.Source == source
	})
	if request.Refusals(aboutImages) > 0 {
		dropImages(request.Messages)
	}
	return request
}

func (c *client) attempt(
	ctx context.Context, tools []model.Tool, exchange Exchange, body jsonvalue.Raw, emit func(model.Delta),
) (model.Response, error) {
	text := &textFilter{emit: emit, mayCall: len(tools) > 0}
	err := c.service.stream(ctx, exchange.Path, body, func(data []byte) error { return exchange.Reply.Add(data, text.add) })
	if err != nil {
		return model.Response{}, err
	}
	response, reason := exchange.Reply.Response()
	response.Message = separateReasoning(response.Message)
	if err := checkWhole(response, reason, tools); err != nil {
		return model.Response{}, err
	}
	text.flush()
	return response, nil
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
		delay := failure.RetryAfter
		if delay == 0 {
			delay = firstDelay<<tried + rand.N(firstDelay)
		}
		deadline, limited := ctx.Deadline()
		if !failure.Retryable || tried == retries || delay > longestDelay || limited && delay > time.Until(deadline) || !allowed() {
			return failure
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay):
		}
	}
}
