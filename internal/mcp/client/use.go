package client

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	maxRounds = 10
	maxInputs = 20
)

// Use is one use of a tool, a prompt or a resource.
type Use struct {
	tool.MCPItem
	// Schema is a tool's input schema, which may ask for arguments to be repeated as headers.
	Schema jsonvalue.Value
	// Arguments are just the uri, for a resource.
	Arguments jsonvalue.Object
	Write     bool
	tool.Asides
	// Ask returns when the user has answered. Without it, questions are dismissed.
	Ask func(tool.ServerQuestion) tool.QuestionAnswer
}

// Request is the method and the params that the use sends.
func (u Use) Request() (string, jsonvalue.Object) {
	switch {
	case u.Resources:
		return protocol.ReadResource, jsonvalue.Object{"uri": u.Arguments["uri"]}
	case u.Prompt != "":
		return protocol.GetPrompt, jsonvalue.Object{"name": u.Prompt, "arguments": u.Arguments}
	}
	return protocol.CallTool, jsonvalue.Object{"name": u.Tool, "arguments": u.Arguments}
}

// progress is the members by which a result says that it is not the last word.
type progress struct {
	Type   string             `json:"resultType"`
	Inputs map[string]message `json:"inputRequests"`
	State  string             `json:"requestState"`
}

// Call makes one use, through whatever questions and tasks the server makes of it.
func (p *Pool) Call(ctx context.Context, peer Peer, use Use) (tool.Result, *tool.Failure) {
	c := call{handling: handling{header: http.Header{}, write: use.Write, owner: peer.Owner, Asides: use.Asides, ask: use.Ask}}
	if c.method, c.params = use.Request(); use.Progress != nil {
		c.token = jsonvalue.Encode(p.serial.Add(1))
	}
	uri, _ := use.Arguments["uri"].(string)
	c.header.Set(protocol.NameHeader, protocol.ToHeader(protocol.Subject(c.method, use.Tool+use.Prompt, uri)))
	protocol.Mirror(c.header, use.Schema, use.Arguments)
	for round := range maxRounds {
		var response message
		failure := p.using(ctx, peer, func(s *session) (failure *tool.Failure) {
			response, failure = s.use(ctx, c, use.Tool)
			return failure
		})
		if failure == nil && response.Error != nil {
			if c.followLinks(response.Error) {
				continue
			}
			if failure = refusal(response.Error); use.Tool == "" && failure.Delivery == tool.Rejected {
				failure.Code = tool.InvalidArguments
			}
		}
		if failure != nil {
			if round > 0 && failure.Delivery != tool.Unknown {
				failure.Delivery = tool.Answered // the earlier rounds did arrive
			}
			return tool.Result{}, failure
		}
		var result callResult
		switch {
		case present(response.Result) == nil || jsonvalue.Load(response.Result, &result) != nil:
			return tool.Result{}, malformed("it is not a result")
		case result.Type == "" || result.Type == "complete":
			return result.outcome(use.MCPItem, response.Result)
		case result.Type != "input_required":
			return tool.Result{}, malformed("it is not a finished result")
		}
		if failure := c.nextRound(result.progress); failure != nil {
			return tool.Result{}, failure
		}
	}
	return tool.Result{}, malformed("it asks to be called again and again")
}

func (c call) nextRound(asked progress) *tool.Failure {
	answers, failure := c.answer(asked.Inputs)
	delete(c.params, "requestState")
	if delete(c.params, "inputResponses"); len(answers) > 0 {
		c.params["inputResponses"] = answers
	}
	if asked.State != "" {
		c.params["requestState"] = asked.State
	}
	return failure
}

// answer puts a round's questions one after the other, provided that it wants nothing else.
func (h handling) answer(inputs map[string]message) (map[string]tool.QuestionAnswer, *tool.Failure) {
	questions := map[string]protocol.Elicitation{}
	for key, input := range inputs {
		var asked protocol.Elicitation
		if input.Method != protocol.Elicit || len(inputs) > maxInputs || jsonvalue.Load(input.Params, &asked) != nil {
			return nil, malformed("it asks for sampling, roots or other input that Toolcrib did not offer to give")
		}
		questions[key] = asked
	}
	answers := map[string]tool.QuestionAnswer{}
	for _, key := range slices.Sorted(maps.Keys(questions)) {
		answers[key] = h.put(key, questions[key])
	}
	return answers, nil
}

// followLinks reports whether an older server refused until its user has been to some pages, and the user went.
func (h handling) followLinks(refused *protocol.Error) bool {
	var data struct {
		Links []protocol.Elicitation `json:"elicitations"`
	}
	if refused.Code != protocol.LinkRequired || jsonvalue.Load(refused.Data, &data) != nil || len(data.Links) == 0 ||
		len(data.Links) > maxInputs {
		return false
	}
	return !slices.ContainsFunc(data.Links, func(link protocol.Elicitation) bool { return h.put("", link).Action != tool.Accept })
}
