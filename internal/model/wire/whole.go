package wire

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
)

const writtenCallAdvice = "the model wrote a tool call as text, which is never run. Have the server read its calls: " +
	"--jinja for llama.cpp, --enable-auto-tool-choice and the model's --tool-call-parser for vLLM, or a model with tool support for Ollama"

// checkWhole refuses a reply unless the model ended it, with an answer or with calls.
func checkWhole(response model.Response, reason string, tools []model.Tool) error {
	failure := &model.Error{Unanswered: true}
	switch text := strings.TrimSpace(response.Message.Text()); {
	case reason == "":
		return ErrCutOff
	case response.Stop == "":
		return &model.Error{Message: fmt.Sprintf("the reply was broken off (%.100s)", reason), Retryable: true}
	case response.Stop == model.StopRefused:
		failure.Message = fmt.Sprintf("%s (%.300s)", model.Refusal, reason)
	case response.Stop == model.StopLength:
		failure.Message = fmt.Sprintf("the reply was too long, and was cut off at the token limit (%s); raise model.max_tokens", reason)
	case len(response.Message.Calls()) > 0:
		return nil
	case isWrittenCall(text, tools):
		failure.Message = writtenCallAdvice
	case response.Stop == model.StopCalls:
		failure.Message, failure.Retryable = "the model stopped for a tool call, but none arrived", true
	case text == "":
		failure.Message, failure.Retryable = "the model gave no answer", true
	default:
		return nil
	}
	return failure
}

var (
	callMarker = regexp.MustCompile(`<\|?(tool_call|function_call|python_tag)\w*\|?>|<function=|\[TOOL_CALLS\]|<｜tool▁call`)
	opensJSON  = regexp.MustCompile("^(```\\w*\\s*)?\\[?\\s*\\{")
	callName   = regexp.MustCompile(`"name"\s*:\s*"([\w-]+)"`)
	callInputs = regexp.MustCompile(`"(arguments|parameters)"\s*:`)
)

// isWrittenCall tells a call that the server did not parse from an answer that only speaks of one.
func isWrittenCall(text string, tools []model.Tool) bool {
	if at := callMarker.FindStringIndex(text); at != nil && len(tools) > 0 {
		named := func(t model.Tool) bool { return strings.Contains(text[at[1]:], t.Name) }
		return at[0] == 0 || !strings.HasSuffix(text[:at[0]], "`") && slices.ContainsFunc(tools, named)
	}
	return opensJSON.MatchString(text) && callInputs.MatchString(text) &&
		slices.ContainsFunc(callName.FindAllStringSubmatch(text, -1), func(name []string) bool {
			return slices.ContainsFunc(tools, func(t model.Tool) bool { return t.Name == name[1] })
		})
}

var (
	plainID = regexp.MustCompile(`^[\w-]{1,40}$`)
	// Some open models read their own ids, such as functions.find:0, and stop calling when they are changed.
	openModelID = regexp.MustCompile(`^[\w.:-]{1,128}$`)
	countedID   = regexp.MustCompile(`^(.*:)(\d{1,9})$`)
)

// finishCalls replaces the ids that are missing, malformed or repeated.
func (c *client) finishCalls(response *model.Response, history []model.Message) {
	legal, used := plainID, map[string]bool{}
	if c.provider.Type == model.Compatible {
		legal = openModelID
	}
	for _, message := range history {
		for _, call := range message.Calls() {
			used[call.ID] = true
		}
	}
	for _, part := range response.Message.Parts {
		call := part.Call
		if call == nil {
			continue
		}
		if counted := countedID.FindStringSubmatch(call.ID); counted != nil {
			for n, _ := strconv.Atoi(counted[2]); used[call.ID]; n++ {
				call.ID = counted[1] + strconv.Itoa(n)
			}
		}
		if used[call.ID] || !legal.MatchString(call.ID) {
			call.ID = portableID(rand.Text())
		}
		used[call.ID], call.Arguments, response.Stop = true, cmp.Or(call.Arguments, "{}"), model.StopCalls
	}
}
