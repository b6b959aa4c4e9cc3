package modeltest

import (
	"cmp"
	"errors"
	"io"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// chat is Chat Completions, with the server's departures.
type chat struct{ responses }

func (chat) route() (base, pattern, keyHeader string) {
	return "/v1", "/v1/chat/completions", ""
}

func (chat) decode(x *exchange, body members) (model.Request, error) {
	request := model.Request{ParallelCalls: body["parallel_tool_calls"] != false, NoMoreTools: body["tool_choice"] == "none"}
	settings(&request, body["max_tokens"], body["temperature"])
	for _, declaration := range objects(body["tools"]) {
		request.Tools = append(request.Tools, toolOf(object(declaration["function"]), "parameters"))
	}
	for _, message := range objects(body["messages"]) {
		switch role, content := text(message["role"]), text(message["content"]); role {
		case "system":
			request.System += content
		case "tool":
			addResult(&request, message["tool_call_id"], content, false)
		default:
			addImages(&request, objects(message["content"]))
			if reasoning := cmp.Or(text(message["reasoning_content"]), text(message["reasoning"])); reasoning != "" {
				addReasoning(&request, reasoning, "")
			}
			if content != "" {
				addText(&request, model.Role(role), content)
			}
		}
		for _, call := range objects(message["tool_calls"]) {
			signature := text(object(object(call["extra_content"])["google"])["thought_signature"])
			if !x.honours(text(call["id"]), signature) && signature != unsigned {
				return request, errors.New("a call's thought_signature is missing or wrong")
			}
			function := object(call["function"])
			addCall(&request, call["id"], function["name"], text(function["arguments"]))
		}
	}
	return request, nil
}

func sendDelta(x *exchange, delta members) {
	x.send(members{"object": "chat.completion.chunk", "choices": []members{{"index": 0, "delta": delta, "finish_reason": nil}}, "usage": nil})
}

func (chat) content(x *exchange, reply Reply) {
	sendDelta(x, members{"role": "assistant", "content": nil})
	field := "reasoning_content"
	if x.departs(ReasoningField) {
		field = "reasoning"
	}
	for _, piece := range pieces(reply.Reasoning) {
		sendDelta(x, members{field: piece})
	}
	for _, piece := range pieces(reply.Text) {
		sendDelta(x, members{"content": piece})
	}
	for i, call := range reply.Calls {
		sendCall(x, i, call)
	}
}

func sendCall(x *exchange, index int, call model.Call) {
	send := func(piece members) {
		if x.departs(ZeroIndex) {
			piece["index"] = 0
		} else if !x.departs(NoIndex) {
			piece["index"] = index
		}
		sendDelta(x, members{"tool_calls": []members{piece}})
	}
	function, rest := members{"name": call.Name, "arguments": ""}, pieces(call.Arguments)
	if _, err := jsonvalue.Parse([]byte(call.Arguments)); err == nil && x.departs(ObjectArguments) {
		function["arguments"], rest = jsonvalue.Raw(call.Arguments), nil
	} else if x.departs(WholeCalls) {
		function["arguments"], rest = call.Arguments, nil
	}
	first := members{"type": "function", "function": function}
	if !x.departs(NoIDs) {
		first["id"] = call.ID
		if index == 0 && x.departs(SignedCalls) {
			x.issue(call.ID, x.sign(call.ID))
			first["extra_content"] = members{"google": members{"thought_signature": x.sign(call.ID)}}
		}
	}
	send(first)
	for _, piece := range rest {
		send(members{"function": members{"arguments": piece}})
	}
}

func (chat) end(x *exchange, reply Reply) {
	reason := "stop"
	switch {
	case reply.Truncated:
		reason = "length"
	case reply.Refused:
		reason = "content_filter"
	case len(reply.Calls) > 0 && !x.departs(StopDespiteCalls):
		reason = "tool_calls"
	}
	x.send(members{"choices": []members{{"index": 0, "delta": members{}, "finish_reason": reason}}})
	x.send(members{"choices": []members{}, "usage": members{
		"prompt_tokens": Usage.InputTokens, "prompt_tokens_details": members{"cached_tokens": Usage.CachedTokens},
		"completion_tokens": Usage.OutputTokens,
	}})
	_, _ = io.WriteString(x.w, "data: [DONE]\n\n")
}
