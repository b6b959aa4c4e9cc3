package modeltest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const unsigned = "skip_thought_signature_validator"

// gemini is streamGenerateContent. Its schemas are held to the OpenAPI subset.
type gemini struct{}

func (gemini) route() (base, pattern, keyHeader string) {
	return "", "/v1beta/models/{call}", "X-Goog-Api-Key"
}

func (gemini) decode(x *exchange, body members) (model.Request, error) {
	generation := object(body["generationConfig"])
	request := model.Request{
		ParallelCalls: true, Reasoning: generation["thinkingConfig"] != nil,
		NoMoreTools: object(object(body["toolConfig"])["functionCallingConfig"])["mode"] == "NONE",
	}
	settings(&request, generation["maxOutputTokens"], generation["temperature"])
	for _, part := range objects(object(body["systemInstruction"])["parts"]) {
		request.System += text(part["text"])
	}
	for _, group := range objects(body["tools"]) {
		for _, declaration := range objects(group["functionDeclarations"]) {
			if declaration["parameters"] != nil {
				return request, errors.New("this stand-in reads only parametersJsonSchema")
			}
			request.Tools = append(request.Tools, toolOf(declaration, "parametersJsonSchema"))
		}
	}
	var open []model.Call
	for i, turn := range objects(body["contents"]) {
		var err error
		if turn["role"] == "model" {
			open, err = decodeModelTurn(x, &request, objects(turn["parts"]), i)
		} else {
			open, err = nil, decodeUserTurn(&request, objects(turn["parts"]), open)
		}
		if err != nil {
			return request, err
		}
	}
	return request, nil
}

func decodeModelTurn(x *exchange, request *model.Request, parts []members, position int) (calls []model.Call, err error) {
	for _, part := range parts {
		signature, function := text(part["thoughtSignature"]), object(part["functionCall"])
		switch {
		case function != nil:
			if (len(calls) == 0 || signature != "") && signature != unsigned && signature != x.sign(function["id"]) {
				return nil, errors.New("a function call's thought_signature is missing or wrong")
			}
			call := model.Call{ID: cmp.Or(text(function["id"]), fmt.Sprintf("unnamed_%d_%d", position, len(calls))), Name: text(function["name"])}
			addCall(request, call.ID, call.Name, string(jsonvalue.Encode(function["args"])))
			calls = append(calls, call)
		case signature != "" && signature != x.sign(part["text"]):
			return nil, errors.New("a thought_signature is on the wrong part")
		case part["thought"] == true:
			addReasoning(request, text(part["text"]), signature)
		case text(part["text"]) != "":
			addText(request, model.RoleAssistant, text(part["text"]))
		}
	}
	return calls, nil
}

var errResponses = errors.New("the function responses must match the calls in number and order, each with an object")

func decodeUserTurn(request *model.Request, parts []members, open []model.Call) error {
	if len(parts) == 0 || len(open) > 0 && len(open) != len(parts) {
		return errResponses
	}
	if addImages(request, parts) {
		return nil
	}
	for i, part := range parts {
		function := object(part["functionResponse"])
		if function == nil {
			addText(request, model.RoleUser, text(part["text"]))
			continue
		}
		response := object(function["response"])
		if i >= len(open) || function["name"] != open[i].Name || response == nil {
			return errResponses
		}
		addResult(request, cmp.Or(text(function["id"]), open[i].ID), text(response["output"])+text(response["error"]), response["error"] != nil)
	}
	return nil
}

func isMalformed(call model.Call) bool {
	_, err := jsonvalue.ParseObject([]byte(call.Arguments))
	return err != nil
}

func candidate(parts ...members) members {
	return members{"content": members{"role": "model", "parts": parts}}
}

func (gemini) content(x *exchange, reply Reply) {
	send := func(part members) { x.send(members{"candidates": []members{candidate(part)}}) }
	for _, piece := range pieces(reply.Reasoning) {
		send(members{"text": piece, "thought": true})
	}
	for _, piece := range pieces(reply.Text) {
		send(members{"text": piece})
	}
	if slices.ContainsFunc(reply.Calls, isMalformed) {
		return
	}
	for i, call := range reply.Calls {
		part := members{"functionCall": members{"id": call.ID, "name": call.Name, "args": jsonvalue.Raw(call.Arguments)}}
		if i == 0 {
			part["thoughtSignature"] = x.sign(call.ID)
		}
		send(part)
	}
}

func (gemini) end(x *exchange, reply Reply) {
	closing := members{"text": ""}
	if len(reply.Calls) == 0 {
		closing["thoughtSignature"] = x.sign("")
	}
	last := candidate(closing)
	switch {
	case reply.Refused:
		last["finishReason"] = "SAFETY"
	case reply.Truncated:
		last["finishReason"] = "MAX_TOKENS"
	case slices.ContainsFunc(reply.Calls, isMalformed):
		last["finishReason"] = "MALFORMED_FUNCTION_CALL"
	default:
		last["finishReason"] = "STOP"
	}
	x.send(members{"candidates": []members{last}, "usageMetadata": members{
		"promptTokenCount": Usage.InputTokens, "cachedContentTokenCount": Usage.CachedTokens,
		"candidatesTokenCount": Usage.OutputTokens - 5, "thoughtsTokenCount": 5,
	}})
}

func (gemini) failure(reply Reply) (int, members) {
	status, detail := reply.Status, members{"status": "INVALID_ARGUMENT", "message": reply.Error}
	switch {
	case reply.Overloaded:
		status, detail = http.StatusServiceUnavailable, members{"status": "UNAVAILABLE", "message": "The service is overloaded."}
	case reply.SpendLimit:
		status, detail = http.StatusTooManyRequests, members{
			"status": "RESOURCE_EXHAUSTED", "message": "The quota is used up.", "details": []members{{"retryDelay": "3600s"}},
		}
	case reply.ContextOverflow:
		status, detail["message"] = http.StatusBadRequest, "The input exceeds the maximum number of tokens."
	}
	detail["code"] = status
	return status, members{"error": detail}
}
