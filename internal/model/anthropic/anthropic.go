// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// New returns a client that sends everything through client.
func New(provider *model.Provider, client *http.Client) model.Client {
	// The SDK's NewClient is avoided, as that reads the environment. It adds /v1 by itself.
	service := sdk.NewMessageService(
		option.WithBaseURL(strings.TrimSuffix(provider.Address(), "/v1")+"/"), option.WithAPIKey(provider.APIKey),
		option.WithHTTPClient(wire.Bounded(client)), option.WithMaxRetries(0), option.WithoutOpenTelemetry(),
	)
	return wire.NewClient(provider, func(ctx context.Context, request wire.Request, emit func(model.Delta)) (model.Response, error) {
		body, prefix := encode(request)
		events := service.NewStreaming(ctx, sdk.MessageNewParams{}, option.WithRequestBody("application/json", []byte(jsonvalue.Encode(body))))
		defer func() { _ = events.Close() }()
		r := reply{open: map[int64]*block{}}
		for events.Next() {
			r.add(events.Current(), emit)
		}
		if r.ended {
			return r.response(prefix), nil
		}
		if inStream, ok := errors.AsType[*sdk.Error](events.Err()); ok {
			return model.Response{}, wire.Failure(0, []byte(inStream.RawJSON()))
		}
		return model.Response{}, cmp.Or(events.Err(), error(wire.ErrCutOff))
	})
}

// reply joins the events of a stream. The SDK's own accumulator cannot hold malformed arguments.
type reply struct {
	blocks     []*block
	open       map[int64]*block
	stopReason string
	usage      model.Usage
	ended      bool
}

type block struct {
	start              sdk.ContentBlockStartEventContentBlockUnion
	content, signature strings.Builder
}

func (r *reply) add(event sdk.MessageStreamEventUnion, emit func(model.Delta)) {
	switch event.Type {
	case "message_start":
		usage := event.Message.Usage
		r.usage.InputTokens = int(usage.InputTokens + usage.CacheReadInputTokens + usage.CacheCreationInputTokens)
		r.usage.CachedTokens = int(usage.CacheReadInputTokens)
	case "content_block_start":
		b := &block{start: event.ContentBlock}
		r.blocks, r.open[event.Index] = append(r.blocks, b), b
		b.content.WriteString(b.start.Text + b.start.Thinking)
		b.signature.WriteString(b.start.Signature)
		emit(model.Delta{Text: b.start.Text, Reasoning: b.start.Thinking})
	case "content_block_delta":
		if b, delta := r.open[event.Index], event.Delta; b != nil {
			b.content.WriteString(delta.Text + delta.Thinking + delta.PartialJSON)
			b.signature.WriteString(delta.Signature)
			emit(model.Delta{Text: delta.Text, Reasoning: delta.Thinking})
		}
	case "message_delta":
		r.stopReason, r.usage.OutputTokens = string(event.Delta.StopReason), int(event.Usage.OutputTokens)
	case "message_stop":
		r.ended = true
	}
}

var stops = map[string]model.Stop{"max_tokens": model.StopLength, "model_context_window_exceeded": model.StopLength, "refusal": model.StopRefused}

func (r *reply) response(prefix string) model.Response {
	var parts []model.Part
	for _, b := range r.blocks {
		switch content := b.content.String(); b.start.Type {
		case "text":
			parts = append(parts, model.Part{Type: model.PartText, Text: content})
		case "tool_use":
			parts = append(parts, model.Part{Type: model.PartCall, Call: &model.Call{ID: b.start.ID, Name: b.start.Name, Arguments: cmp.Or(content, b.wholeInput())}})
		case "thinking":
			part := model.Part{Type: model.PartReasoning, Text: content}
			if b.signature.Len() > 0 {
				signed := jsonvalue.Encode(jsonvalue.Object{"type": "thinking", "thinking": content, "signature": b.signature.String()})
				part.Opaque = string(jsonvalue.Encode(thinking{prefix, signed}))
			}
			parts = append(parts, part)
		case "redacted_thinking":
			parts = append(parts, model.Part{Type: model.PartReasoning, Opaque: string(jsonvalue.Encode(thinking{prefix, jsonvalue.Raw(b.start.RawJSON())}))})
		}
	}
	return model.Response{Message: model.Message{Parts: parts}, Stop: cmp.Or(stops[r.stopReason], model.StopEnd), Usage: r.usage}
}

// wholeInput is the arguments of a gateway that sends them with the block's start.
func (b *block) wholeInput() string {
	if input := b.start.JSON.Input.Raw(); input != "{}" {
		return input
	}
	return ""
}
