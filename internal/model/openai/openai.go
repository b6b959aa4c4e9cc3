// Package openai speaks OpenAI's Responses API, with nothing stored at OpenAI.
package openai

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/openai/openai-go/v3/responses"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/openaisdk"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

var cannotReason = regexp.MustCompile(`(?i)encrypted content is not supported`)

// New returns a client that sends everything through client.
func New(provider *model.Provider, client *http.Client) model.Client {
	service := responses.NewResponseService(openaisdk.Options(provider, client)...)
	return wire.NewClient(provider, func(ctx context.Context, request wire.Request, emit func(model.Delta)) (model.Response, error) {
		body := encode(request)
		response, err := stream(ctx, &service, body, emit)
		if wire.Refuses(err, cannotReason) {
			delete(body, "include")
			return stream(ctx, &service, body, emit)
		}
		return response, err
	})
}

func encode(request wire.Request) jsonvalue.Object {
	body := jsonvalue.Object{
		"model": request.Model, "input": encodeItems(request.Messages), "store": false, "include": []string{"reasoning.encrypted_content"},
	}
	if request.System != "" {
		body["instructions"] = request.System
	}
	if len(request.Declarations) > 0 {
		body["tools"], body["parallel_tool_calls"] = request.Declarations, request.ParallelCalls
		if request.NoMoreTools {
			body["tool_choice"] = "none"
		}
	}
	if request.Reasoning {
		body["reasoning"] = jsonvalue.Object{"summary": "auto"}
	}
	if request.MaxTokens > 0 {
		body["max_output_tokens"] = request.MaxTokens
	}
	if request.Temperature != nil {
		body["temperature"] = *request.Temperature
	}
	if request.CacheKey != "" {
		body["prompt_cache_key"] = tool.Digest(request.CacheKey)
	}
	return body
}

// encodeItems reads Opaque as the whole item for reasoning, and as the phase for text.
func encodeItems(messages []model.Message) (items jsonvalue.Array) {
	for _, message := range messages {
		for _, part := range message.Parts {
			switch part.Type {
			case model.PartReasoning:
				items = append(items, jsonvalue.Raw(part.Opaque))
			case model.PartCall:
				items = append(items, jsonvalue.Object{"type": "function_call", "call_id": part.Call.ID, "name": part.Call.Name, "arguments": part.Call.Arguments})
			case model.PartResult:
				items = append(items, jsonvalue.Object{"type": "function_call_output", "call_id": part.Result.CallID, "output": part.Result.Content})
			case model.PartText:
				item := jsonvalue.Object{"type": "message", "role": message.Role, "content": part.Text}
				if part.Opaque != "" {
					item["phase"] = part.Opaque
				}
				items = append(items, item)
			}
		}
	}
	return items
}

func stream(ctx context.Context, service *responses.ResponseService, body jsonvalue.Object, emit func(model.Delta)) (model.Response, error) {
	events := service.NewStreaming(ctx, responses.ResponseNewParams{}, openaisdk.Body(body))
	defer func() { _ = events.Close() }()
	response, ended := model.Response{Stop: model.StopEnd}, false
	for events.Next() {
		switch event := events.Current(); event.Type {
		case "response.output_text.delta":
			emit(model.Delta{Text: event.Delta})
		case "response.refusal.delta":
			response.Stop = model.StopRefused
			emit(model.Delta{Text: event.Delta})
		case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
			emit(model.Delta{Reasoning: event.Delta})
		case "response.output_item.done":
			part, err := decodeItem(event.Item.RawJSON())
			if err != nil {
				return response, err
			}
			if part.Type != "" {
				response.Message.Parts = append(response.Message.Parts, part)
			}
		case "response.completed", "response.incomplete":
			usage := event.Response.Usage
			response.Usage = model.Usage{
				InputTokens: int(usage.InputTokens), CachedTokens: int(usage.InputTokensDetails.CachedTokens), OutputTokens: int(usage.OutputTokens),
			}
			if ended = true; event.Response.IncompleteDetails.Reason == "content_filter" {
				response.Stop = model.StopRefused
			} else if event.Type == "response.incomplete" {
				response.Stop = model.StopLength
			}
		case "response.failed":
			return response, wire.Failure(0, []byte(event.Response.Error.RawJSON()))
		case "error":
			return response, wire.Failure(0, []byte(event.RawJSON()))
		}
	}
	switch {
	case ended:
		return response, nil
	case events.Err() != nil:
		return response, openaisdk.Explain(events.Err())
	}
	return response, wire.ErrCutOff
}

type piece struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

func decodeItem(raw string) (model.Part, error) {
	var item struct {
		Type             string  `json:"type"`
		CallID           string  `json:"call_id"`
		Name             string  `json:"name"`
		Arguments        string  `json:"arguments"`
		Phase            string  `json:"phase"`
		EncryptedContent string  `json:"encrypted_content"`
		Content          []piece `json:"content"`
		Summary          []piece `json:"summary"`
	}
	if err := jsonvalue.Load([]byte(raw), &item); err != nil {
		return model.Part{}, err
	}
	var text strings.Builder
	for _, p := range append(item.Summary, item.Content...) {
		text.WriteString(p.Text + p.Refusal)
	}
	switch item.Type {
	case "message":
		return model.Part{Type: model.PartText, Text: text.String(), Opaque: item.Phase}, nil
	case "function_call":
		return model.Part{Type: model.PartCall, Call: &model.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments}}, nil
	case "reasoning":
		if item.EncryptedContent == "" {
			raw = "" // nothing is stored, so the id alone would not be found
		}
		return model.Part{Type: model.PartReasoning, Text: text.String(), Opaque: raw}, nil
	}
	return model.Part{}, nil
}
