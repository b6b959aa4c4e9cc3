// Package compatible speaks Chat Completions as Ollama, llama.cpp, vLLM and others serve it.
package compatible

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/openai"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// New returns a client that sends everything through client.
func New(provider *model.Provider, client *http.Client) model.Client {
	return wire.NewClient(provider, openai.Service(provider, client), func(request wire.Request) (wire.Exchange, error) {
		return wire.Exchange{Path: "/chat/completions", Body: encode(request), Reply: new(reply)}, nil
	})
}

var (
	aboutUsage     = regexp.MustCompile(`stream_options|include_usage`)
	aboutParallel  = regexp.MustCompile(`parallel_tool_calls`)
	aboutMaxTokens = regexp.MustCompile(`max_completion_tokens|(?i:unsupported).*max_tokens`)
	aboutReasoning = regexp.MustCompile(`reasoning`)
	aboutOrder     = regexp.MustCompile(`(?i)\broles?\b|alternate|user.* after .*tool`)
)

func encode(request wire.Request) jsonvalue.Object {
	body := jsonvalue.Object{"model": request.Model, "messages": encodeMessages(request), "stream": true}
	if request.Refusals(aboutUsage) == 0 {
		body["stream_options"] = jsonvalue.Object{"include_usage": true}
	}
	if len(request.Declarations) > 0 {
		if body["tools"] = request.Declarations; request.Refusals(aboutParallel) == 0 {
			body["parallel_tool_calls"] = request.ParallelCalls
		}
		if request.NoMoreTools {
			body["tool_choice"] = "none"
		}
	}
	// The older name goes first, as servers that do not know the newer one ignore it without a word.
	if request.MaxTokens > 0 && request.Refusals(aboutMaxTokens) == 0 {
		body["max_tokens"] = request.MaxTokens
	} else if request.MaxTokens > 0 {
		body["max_completion_tokens"] = request.MaxTokens
	}
	if request.Temperature != nil {
		body["temperature"] = *request.Temperature
	}
	return body
}

func encodeMessages(request wire.Request) (messages []jsonvalue.Object) {
	if request.System != "" {
		messages = append(messages, jsonvalue.Object{"role": "system", "content": request.System})
	}
	for i, message := range request.Messages {
		for _, result := range message.Results() {
			messages = append(messages, jsonvalue.Object{"role": "tool", "tool_call_id": result.CallID, "content": result.Content})
		}
		if images := message.Images(); images != nil {
			messages = append(messages, encodeImages(images))
		}
		if message.Role == model.RoleTool {
			continue
		}
		if message.Role == model.RoleUser && i > 0 && request.Messages[i-1].Role == model.RoleTool && request.Refusals(aboutOrder) > 0 {
			messages = append(messages, jsonvalue.Object{"role": model.RoleAssistant, "content": "I have read the results."})
		}
		encoded := encodeMessage(message, request.Model)
		if request.Refusals(aboutReasoning) == 0 {
			addReasoning(encoded, message)
		}
		messages = append(messages, encoded)
	}
	return messages
}

// encodeImages makes a user's message, as a tool's can hold only text.
func encodeImages(images []model.Image) jsonvalue.Object {
	parts := []jsonvalue.Object{{"type": "text", "text": wire.ImagesCaption}}
	for _, image := range images {
		parts = append(parts, jsonvalue.Object{"type": "image_url", "image_url": jsonvalue.Object{"url": image.URL()}})
	}
	return jsonvalue.Object{"role": model.RoleUser, "content": parts}
}

// addReasoning reads a part's Opaque as the name of the field that its text came in, or else as reasoning_details.
func addReasoning(encoded jsonvalue.Object, message model.Message) {
	for _, part := range message.Parts {
		switch {
		case part.Type != model.PartReasoning:
		case strings.HasPrefix(part.Opaque, "["):
			encoded["reasoning_details"] = jsonvalue.Raw(part.Opaque)
		default:
			encoded[part.Opaque] = part.Text
		}
	}
}

// unsigned is how Gemini's endpoint takes a call that it did not write.
var unsigned = jsonvalue.Raw(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

// encodeMessage reads a call's Opaque as the members that it came with and that are not known here.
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
	if calls != nil {
		encoded["tool_calls"] = calls
	}
	return encoded
}
