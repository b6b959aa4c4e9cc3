package sdkcheck

import (
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
)

func TestAnthropic(t *testing.T) {
	p := start(t, model.Anthropic)
	service := anthropic.NewMessageService(
		option.WithBaseURL(p.BaseURL+"/"), option.WithAPIKey(modeltest.Key), option.WithHTTPClient(p.client()))
	mark := anthropic.NewCacheControlEphemeralParam()
	params := anthropic.MessageNewParams{
		Model: "m", MaxTokens: 2000, System: []anthropic.TextBlockParam{{Text: system, CacheControl: mark}},
		Thinking: anthropic.ThinkingConfigParamUnion{OfAdaptive: &anthropic.ThinkingConfigAdaptiveParam{
			Display: anthropic.ThinkingConfigAdaptiveDisplaySummarized,
		}},
		Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{
			Name: "find", Description: anthropic.String("Finds."), CacheControl: mark,
			InputSchema: anthropic.ToolInputSchemaParam{Properties: properties},
		}}},
		Messages: []anthropic.MessageParam{
			anthropic.NewUserMessage(anthropic.ContentBlockParamUnion{OfText: &anthropic.TextBlockParam{Text: question, CacheControl: mark}}),
		},
	}
	step := func() (message anthropic.Message) {
		events := service.NewStreaming(t.Context(), params)
		for events.Next() {
			p.check(message.Accumulate(events.Current()))
		}
		p.check(events.Err())
		return message
	}
	first := step()
	call, usage := first.Content[2], first.Usage
	p.read(first.Content[1].Text, call.ID, call.Name, string(call.Input),
		usage.InputTokens+usage.CacheReadInputTokens+usage.CacheCreationInputTokens, usage.CacheReadInputTokens, usage.OutputTokens)
	answer := anthropic.NewToolResultBlock(call.ID, result, false)
	answer.OfToolResult.CacheControl = mark
	params.Messages = append(params.Messages, first.ToParam(), anthropic.NewUserMessage(answer))
	step()
	p.converse()
	// The API takes a result as text or as blocks, and the SDK writes only blocks.
	turns := p.adapter.body.(map[string]any)["messages"].([]any)
	block := turns[2].(map[string]any)["content"].([]any)[0].(map[string]any)
	block["content"] = []any{map[string]any{"type": "text", "text": block["content"]}}
	p.agree("Authorization", "Anthropic-Version")
}
