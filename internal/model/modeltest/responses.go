package modeltest

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/model"
)

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) route() (base, pattern, keyHeader string) {
	return "/v1", "/v1/responses", ""
}

func (responses) decode(x *exchange, body members) (model.Request, error) {
	request := model.Request{
		System: text(body["instructions"]), ParallelCalls: body["parallel_tool_calls"] != false, NoMoreTools: body["tool_choice"] == "none",
		Reasoning: body["reasoning"] != nil, CacheKey: text(body["prompt_cache_key"]),
	}
	settings(&request, body["max_output_tokens"], body["temperature"])
	if body["store"] != false || len(request.CacheKey) > 64 {
		return request, errors.New("store must be false, and prompt_cache_key at most 64 characters")
	}
	for _, declaration := range objects(body["tools"]) {
		if declaration["type"] != "function" || declaration["strict"] != false {
			return request, errors.New("a tool without strict: false has all its inputs made required")
		}
		request.Tools = append(request.Tools, toolOf(declaration, "parameters"))
	}
	reasoning := ""
	for _, item := range objects(body["input"]) {
		switch item["type"] {
		case "reasoning":
			if reasoning = text(item["id"]); item["encrypted_content"] != x.sign(reasoning) {
				return request, fmt.Errorf("the encrypted content of %s could not be verified", reasoning)
			}
			summary := ""
			for _, piece := range objects(item["summary"]) {
				summary += text(piece["text"])
			}
			addReasoning(&request, summary, text(item["encrypted_content"]))
		case "function_call":
			if !x.honours(text(item["call_id"]), reasoning) {
				return request, errors.New("a function_call came without its reasoning item")
			}
			addCall(&request, item["call_id"], item["name"], text(item["arguments"]))
		case "function_call_output":
			addResult(&request, item["call_id"], item["output"], false)
		default:
			addText(&request, model.Role(text(item["role"])), text(item["content"]))
		}
	}
	return request, nil
}

func (responses) content(x *exchange, reply Reply) {
	x.send(members{"type": "response.created", "response": members{"status": "in_progress"}})
	item := func(item members, deltaType, content string) {
		x.send(members{
			"type": "response.output_item.added", "item": members{"type": item["type"], "id": item["id"], "encrypted_content": "partial"},
		})
		for _, piece := range pieces(content) {
			x.send(members{"type": deltaType, "item_id": item["id"], "delta": piece})
		}
		x.send(members{"type": "response.output_item.done", "item": item})
	}
	reasoning := ""
	if reply.Reasoning != "" {
		reasoning = x.newID("rs")
		summary := []members{{"type": "summary_text", "text": reply.Reasoning}}
		item(members{"type": "reasoning", "id": reasoning, "summary": summary, "encrypted_content": x.sign(reasoning)},
			"response.reasoning_summary_text.delta", reply.Reasoning)
	}
	if reply.Text != "" {
		phase := "final_answer"
		if len(reply.Calls) > 0 {
			phase = "commentary"
		}
		content := []members{{"type": "output_text", "text": reply.Text}}
		item(members{
			"type": "message", "id": x.newID("msg"), "role": "assistant", "phase": phase, "content": content,
		}, "response.output_text.delta", reply.Text)
	}
	for _, call := range reply.Calls {
		x.issue(call.ID, reasoning)
		item(members{"type": "function_call", "id": x.newID("fc"), "call_id": call.ID, "name": call.Name, "arguments": call.Arguments},
			"response.function_call_arguments.delta", call.Arguments)
	}
}

func (responses) end(x *exchange, reply Reply) {
	status, response := "completed", members{"usage": members{
		"input_tokens": Usage.InputTokens, "input_tokens_details": members{"cached_tokens": Usage.CachedTokens},
		"output_tokens": Usage.OutputTokens,
	}}
	if reply.Truncated {
		status, response["incomplete_details"] = "incomplete", members{"reason": "max_output_tokens"}
	} else if reply.Refused {
		status, response["incomplete_details"] = "incomplete", members{"reason": "content_filter"}
	}
	response["status"] = status
	x.send(members{"type": "response." + status, "response": response})
}

func (responses) failure(reply Reply) (int, members) {
	status, code, message := reply.Status, "invalid_request_error", reply.Error
	switch {
	case reply.Overloaded:
		status, code, message = http.StatusServiceUnavailable, "server_error", "The service is overloaded."
	case reply.SpendLimit:
		status, code, message = http.StatusTooManyRequests, "insufficient_quota", "The quota is used up."
	case reply.ContextOverflow:
		status, code, message = http.StatusBadRequest, "context_length_exceeded", "The input is too long."
	}
	return status, members{"error": members{"type": code, "code": code, "message": message}}
}
