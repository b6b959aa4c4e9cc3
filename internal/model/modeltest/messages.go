package modeltest

import (
	"errors"
	"net/http"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// messages is Anthropic's Messages API, with the prefix check on thinking enforced.
type messages struct{}

func (messages) route() (base, pattern, keyHeader string) { return "", "/v1/messages", "X-Api-Key" }

func (messages) decode(x *exchange, body members) (model.Request, error) {
	choice := object(body["tool_choice"])
	request := model.Request{
		ParallelCalls: choice["disable_parallel_tool_use"] != true, NoMoreTools: choice["type"] == "none", Reasoning: body["thinking"] != nil,
	}
	settings(&request, body["max_tokens"], body["temperature"])
	if dropCacheMarks(body) > 4 || request.MaxTokens == 0 || x.r.Header.Get("Anthropic-Version") == "" {
		return request, errors.New("max_tokens and anthropic-version are required, and at most 4 cache marks are allowed")
	}
	if choice["type"] == "any" || choice["type"] == "tool" {
		return request, errors.New("a forced tool_choice is not supported")
	}
	for _, block := range objects(body["system"]) {
		request.System += text(block["text"])
	}
	for _, declaration := range objects(body["tools"]) {
		request.Tools = append(request.Tools, toolOf(declaration, "input_schema"))
	}
	x.prefix = x.sign(body["system"], body["tools"])
	for _, turn := range objects(body["messages"]) {
		if err := decodeTurn(x, &request, turn); err != nil {
			return request, err
		}
		x.prefix = x.sign(x.prefix, turn)
	}
	return request, nil
}

func dropCacheMarks(body members) (marks int) {
	blocks := append(objects(body["system"]), objects(body["tools"])...)
	for _, turn := range objects(body["messages"]) {
		blocks = append(blocks, objects(turn["content"])...)
	}
	for _, block := range blocks {
		if block["cache_control"] != nil {
			marks++
			delete(block, "cache_control")
		}
	}
	return marks
}

func decodeTurn(x *exchange, request *model.Request, turn members) error {
	blocks := objects(turn["content"])
	if len(blocks) == 0 {
		return errors.New("a message has no content")
	}
	if n := len(request.Messages); n > 0 && request.Messages[n-1].Role == model.RoleTool && blocks[0]["type"] == "tool_result" {
		return errors.New("all results must be in one message")
	}
	for _, block := range blocks {
		switch block["type"] {
		case "thinking":
			if block["signature"] != x.sign(x.prefix, block["thinking"]) {
				return errors.New("a thinking block is bound to a different conversation")
			}
			addReasoning(request, text(block["thinking"]), text(block["signature"]))
		case "tool_use":
			addCall(request, block["id"], block["name"], string(jsonvalue.Encode(block["input"])))
		case "tool_result":
			addResult(request, block["tool_use_id"], block["content"], block["is_error"] == true)
		default:
			if strings.TrimSpace(text(block["text"])) == "" {
				return errors.New("a text block is empty")
			}
			addText(request, model.Role(text(turn["role"])), text(block["text"]))
		}
	}
	return nil
}

func (messages) content(x *exchange, reply Reply) {
	x.send(members{"type": "message_start", "message": members{"id": x.newID("msg"), "role": "assistant", "usage": members{
		"input_tokens":                Usage.InputTokens - Usage.CachedTokens - 10,
		"cache_creation_input_tokens": 10, "cache_read_input_tokens": Usage.CachedTokens,
	}}})
	x.send(members{"type": "ping"})
	index := 0
	block := func(start members, deltaType, field, content string) {
		x.send(members{"type": "content_block_start", "index": index, "content_block": start})
		delta := func(delta members) { x.send(members{"type": "content_block_delta", "index": index, "delta": delta}) }
		for _, piece := range pieces(content) {
			delta(members{"type": deltaType, field: piece})
		}
		if field == "thinking" {
			delta(members{"type": "signature_delta", "signature": x.sign(x.prefix, content)})
		}
		x.send(members{"type": "content_block_stop", "index": index})
		index++
	}
	if reply.Reasoning != "" {
		block(members{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", reply.Reasoning)
	}
	if reply.Text != "" {
		block(members{"type": "text", "text": ""}, "text_delta", "text", reply.Text)
	}
	for _, call := range reply.Calls {
		block(members{
			"type": "tool_use", "id": call.ID, "name": call.Name, "input": members{},
		}, "input_json_delta", "partial_json", call.Arguments)
	}
}

func (messages) end(x *exchange, reply Reply) {
	reason := "end_turn"
	switch {
	case reply.Truncated:
		reason = "max_tokens"
	case reply.Refused:
		reason = "refusal"
	case len(reply.Calls) > 0:
		reason = "tool_use"
	}
	x.send(members{"type": "message_delta", "delta": members{"stop_reason": reason}, "usage": members{"output_tokens": Usage.OutputTokens}})
	x.send(members{"type": "message_stop"})
}

const statusOverloaded = 529

func (messages) failure(reply Reply) (int, members) {
	status, detail := reply.Status, members{"type": "invalid_request_error", "message": reply.Error}
	switch {
	case reply.Overloaded:
		status, detail = statusOverloaded, members{"type": "overloaded_error", "message": "The service is overloaded."}
	case reply.SpendLimit:
		status, detail = http.StatusTooManyRequests, members{
			"type": "rate_limit_error", "message": "The quota is used up.", "details": members{"error_code": "enforced_spend_limit_reached"},
		}
	case reply.ContextOverflow:
		status, detail["message"] = http.StatusBadRequest, "prompt is too long"
	}
	return status, members{"type": "error", "error": detail}
}
