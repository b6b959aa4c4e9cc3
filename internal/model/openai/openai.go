// Package openai speaks OpenAI's Responses API, with nothing stored at OpenAI.
package openai

import (
	"net/http"
	"regexp"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/wire"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

var (
	aboutEncryption = regexp.MustCompile(`(?i)encrypted content is not supported`)
	aboutSummary    = regexp.MustCompile(`(?i)reasoning\.summary|reasoning summar|parameter: 'reasoning`)
)

// Service is an API that takes its key as OpenAI's does.
func Service(provider *model.Provider, client *http.Client) wire.Service {
	header := http.Header{}
	if provider.APIKey != "" {
		header.Set("Authorization", "Bearer "+provider.APIKey)
	}
	return wire.Service{Client: client, Address: provider.Address(), Header: header}
}

// New returns a client that sends everything through client.
func New(provider *model.Provider, client *http.Client) model.Client {
	return wire.NewClient(provider, Service(provider, client), func(request wire.Request) (wire.Exchange, error) {
		return wire.Exchange{Path: "/responses", Body: encode(request), Reply: new(reply)}, nil
	})
}

func encode(request wire.Request) jsonvalue.Object {
	body := jsonvalue.Object{"model": request.Model, "input": encodeItems(request.Messages), "store": false, "stream": true}
	if request.Refusals(aboutEncryption) == 0 {
		body["include"] = []string{"reasoning.encrypted_content"}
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
	if request.Reasoning && request.Refusals(aboutSummary) == 0 {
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
				items = append(items, jsonvalue.Object{
					"type": "function_call", "call_id": part.Call.ID, "name": part.Call.Name, "arguments": part.Call.Arguments,
				})
			case model.PartResult:
				items = append(items, jsonvalue.Object{
					"type": "function_call_output", "call_id": part.Result.CallID, "output": encodeResult(part.Result),
				})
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

func encodeResult(result *model.Result) jsonvalue.Value {
	if len(result.Images) == 0 {
		return result.Content
	}
	parts := []jsonvalue.Object{{"type": "input_text", "text": result.Content}}
	for _, image := range result.Images {
		parts = append(parts, jsonvalue.Object{"type": "input_image", "image_url": image.URL()})
	}
	return parts
}
