package sdkcheck

import (
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
)

func (p *pair) openAI() []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(p.BaseURL + "/"), option.WithAPIKey(modeltest.Key), option.WithHTTPClient(p.client())}
}

func message(role responses.EasyInputMessageRole, text, phase string) responses.ResponseInputItemUnionParam {
	item := responses.ResponseInputItemParamOfMessage(text, role)
	item.OfMessage.Type, item.OfMessage.Phase = responses.EasyInputMessageTypeMessage, responses.EasyInputMessagePhase(phase)
	return item
}

func TestResponses(t *testing.T) {
	p := start(t, model.OpenAI)
	service := responses.NewResponseService(p.openAI()...)
	params := responses.ResponseNewParams{
		Model: "m", Instructions: openai.String(system), MaxOutputTokens: openai.Int(2000),
		Store: openai.Bool(false), ParallelToolCalls: openai.Bool(true),
		Include:   []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
		Reasoning: shared.ReasoningParam{Summary: shared.ReasoningSummaryAuto},
		Tools: []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{
			Name: "find", Description: openai.String("Finds."), Parameters: schema, Strict: openai.Bool(false),
		}}},
	}
	params.Input.OfInputItemList = responses.ResponseInputParam{message(responses.EasyInputMessageRoleUser, question, "")}
	step := func() (items []responses.ResponseOutputItemUnion, usage responses.ResponseUsage) {
		events := service.NewStreaming(t.Context(), params)
		for events.Next() {
			switch event := events.Current().AsAny().(type) {
			case responses.ResponseOutputItemDoneEvent:
				items = append(items, event.Item)
			case responses.ResponseCompletedEvent:
				usage = event.Response.Usage
			case nil:
				t.Errorf("the SDK does not know the event %s", events.Current().Type)
			}
		}
		p.check(events.Err())
		return items, usage
	}
	items, usage := step()
	reasoning, said, call := items[0].AsReasoning().ToParam(), items[1].AsMessage(), items[2].AsFunctionCall()
	p.read(said.Content[0].Text, call.CallID, call.Name, call.Arguments,
		usage.InputTokens, usage.InputTokensDetails.CachedTokens, usage.OutputTokens)
	output := &responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(call.CallID)}
	output.Output.OfString = openai.String(result)
	params.Input.OfInputItemList = append(params.Input.OfInputItemList,
		responses.ResponseInputItemUnionParam{OfReasoning: &reasoning},
		message(responses.EasyInputMessageRoleAssistant, said.Content[0].Text, string(said.Phase)),
		responses.ResponseInputItemParamOfFunctionCall(call.Arguments, call.CallID, call.Name),
		responses.ResponseInputItemUnionParam{OfFunctionCallOutput: output})
	step()
	p.converse()
	// Each reply's reasoning has an id and a signature of its own.
	input := func(r recorder) map[string]any { return r.body.(map[string]any)["input"].([]any)[1].(map[string]any) }
	for _, name := range []string{"id", "encrypted_content"} {
		input(p.sdk)[name] = input(p.adapter)[name]
	}
	p.agree("Authorization")
}

func TestChatCompletions(t *testing.T) {
	p := start(t, model.Compatible)
	service := openai.NewChatCompletionService(p.openAI()...)
	params := openai.ChatCompletionNewParams{
		Model: "m", MaxTokens: openai.Int(2000), ParallelToolCalls: openai.Bool(true),
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
		Messages:      []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(system), openai.UserMessage(question)},
		Tools: []openai.ChatCompletionToolUnionParam{
			openai.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
				Name: "find", Description: openai.String("Finds."), Parameters: schema,
			}),
		},
	}
	step := func() (whole openai.ChatCompletionAccumulator) {
		chunks := service.NewStreaming(t.Context(), params)
		for chunks.Next() {
			if !whole.AddChunk(chunks.Current()) {
				t.Errorf("the SDK cannot add %s", chunks.Current().RawJSON())
			}
		}
		p.check(chunks.Err())
		return whole
	}
	first := step()
	said, usage := first.Choices[0].Message, first.Usage
	call := said.ToolCalls[0]
	p.read(said.Content, call.ID, call.Function.Name, call.Function.Arguments,
		usage.PromptTokens, usage.PromptTokensDetails.CachedTokens, usage.CompletionTokens)
	replayed := said.ToParam()
	replayed.OfAssistant.SetExtraFields(map[string]any{"reasoning_content": asks.Reasoning}) // not a field of OpenAI's own
	params.Messages = append(params.Messages, replayed, openai.ToolMessage(result, call.ID))
	step()
	p.converse()
	p.agree("Authorization")
}

func TestOpenAIEmbeddings(t *testing.T) {
	p := start(t, model.OpenAI)
	service := openai.NewEmbeddingService(p.openAI()...)
	reply, err := service.New(t.Context(), openai.EmbeddingNewParams{
		Model: "e", Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: []string{question}},
	})
	if p.check(err); float32(reply.Data[0].Embedding[0]) != modeltest.Vector(question)[0] {
		t.Errorf("the SDK read %v", reply.Data)
	}
	p.embed()
	p.agree("Authorization")
}
