// Package compatible speaks Chat Completions as Ollama, llama.cpp, vLLM and others serve it.
package compatible

import (
	"context"
	"net/http"
	"strings"

	sdk "github.com/openai/openai-go/v3"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/openaisdk"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// New returns a client that sends everything through client.
func New(provider *model.Provider, client *http.Client) model.Client {
	service := sdk.NewChatCompletionService(openaisdk.Options(provider, client)...)
	return wire.NewClient(provider, func(ctx context.Context, request wire.Request, emit func(model.Delta)) (model.Response, error) {
		chunks := service.NewStreaming(ctx, sdk.ChatCompletionNewParams{}, openaisdk.Body(encode(request)))
		defer func() { _ = chunks.Close() }()
		var r reply
		for chunks.Next() {
			if err := r.add(chunks.Current().RawJSON(), emit); err != nil {
				return model.Response{}, err
			}
		}
		if err := chunks.Err(); err != nil {
			return model.Response{}, openaisdk.Explain(err)
		}
		return r.response()
	})
}

func encode(request wire.Request) jsonvalue.Object {
	var messages []jsonvalue.Object
	if request.System != "" {
		messages = append(messages, jsonvalue.Object{"role": "system", "content": request.System})
	}
	for _, message := range request.Messages {
		for _, result := range message.Results() {
			messages = append(messages, jsonvalue.Object{"role": "tool", "tool_call_id": result.CallID, "content": result.Content})
		}
		if message.Role != model.RoleTool {
			messages = append(messages, encodeMessage(message, request.Model))
		}
	}
	body := jsonvalue.Object{"model": request.Model, "messages": messages, "stream_options": jsonvalue.Object{"include_usage": true}}
	if len(request.Declarations) > 0 {
		body["tools"], body["parallel_tool_calls"] = request.Declarations, request.ParallelCalls
		if request.NoMoreTools {
			body["tool_choice"] = "none"
		}
	}
	if request.MaxTokens > 0 {
		body["max_tokens"] = request.MaxTokens
	}
	if request.Temperature != nil {
		body["temperature"] = *request.Temperature
	}
	return body
}

// unsigned is how Gemini's endpoint takes a call that it did not write.
var unsigned = jsonvalue.Raw(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

// encodeMessage reads Opaque as the field's name for reasoning, and as the unknown members for a call.
func encodeMessage(message model.Message, modelName string) jsonvalue.Object {
	encoded := jsonvalue.Object{"role": message.Role, "content": message.Text()}
	var calls []map[string]jsonvalue.Raw
	for _, part := range message.Parts {
		if part.Call == nil {
			continue
		}
		call := map[string]jsonvalue.Raw{}
		if jsonvalue.Load([]byte(part.Opaque), &call) != nil && len(calls) == 0 && strings.Contains(modelName, "gemini") {
			call["extra_content"] = unsigned
		}
		call["id"], call["type"] = jsonvalue.Encode(part.Call.ID), jsonvalue.Raw(`"function"`)
		call["function"] = jsonvalue.Encode(jsonvalue.Object{"name": part.Call.Name, "arguments": part.Call.Arguments})
		calls = append(calls, call)
	}
	if calls == nil {
		return encoded
	}
	encoded["tool_calls"] = calls
	if first := message.Parts[0]; first.Type == model.PartReasoning {
		encoded[first.Opaque] = first.Text
	}
	return encoded
}
