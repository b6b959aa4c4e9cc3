package mcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

const (
	stateLifetime = time.Hour
	inputKey      = "toolcrib"
)

var stateText = base64.RawURLEncoding

// dialogue is a call during which the client may be asked to get something from its person. The
// client's program answers, never its model.
type dialogue struct {
	*exchange
	request *request
	wanted  pipeline.Request
	// settled is the question that has had its answer, and is not put again.
	settled string
}

// question is what a client is asked. It travels sealed, and bound to the caller and the call.
type question struct {
	Call string `json:"call"`
	// With neither Approval nor Server, the person is asked to connect an account: first to open the link, then for the Code.
	Approval string    `json:"approval,omitzero"`
	Server   string    `json:"question,omitzero"`
	Code     bool      `json:"code,omitzero"`
	Key      string    `json:"key,omitzero"`
	Expires  time.Time `json:"expires"`

	params protocol.Elicitation
}

func (q *question) id() string  { return cmp.Or(q.Approval, q.Server, q.Call) }
func (q *question) key() string { return cmp.Or(q.Key, inputKey) }

// converse returns the call as it stands when the client can do no more for it, or the result that asks for input.
func (ex *exchange) converse(ctx context.Context, r *request, wanted pipeline.Request) (*tool.Call, *callResult, error) {
	ex.caller.Asides = ex.asides(r)
	d := &dialogue{exchange: ex, request: r, wanted: wanted}
	call, q, err := d.begin(ctx)
	for err == nil {
		if q == nil {
			// A refusal that becomes a request for input has been delivered too, or the next try would be given it again.
			ex.answered(call)
			if q = d.askAbout(call); q == nil {
				return call, nil, nil
			}
		}
		answer, later := d.put(ctx, q)
		if later {
			return nil, d.askLater(q), nil
		}
		if err = ctx.Err(); err == nil {
			call, q, err = d.hear(ctx, q, answer)
		}
	}
	return nil, nil, err
}

func (d *dialogue) binding() string {
	return "mcp " + d.wanted.Caller.Scope() + d.wanted.Caller.Credential + pipeline.Fingerprint(d.wanted)
}

// begin makes the call, or takes up the one whose question the request answers.
func (d *dialogue) begin(ctx context.Context) (*tool.Call, *question, error) {
	if d.request.Params.State == "" {
		return d.makeCall(ctx)
	}
	q := new(question)
	sealed, err := stateText.DecodeString(d.request.Params.State)
	if err != nil || seal.Load(d.Box, d.binding(), sealed, q) != nil || time.Now().After(q.Expires) {
		return nil, nil, protocol.InvalidParams.Errorf("the request state is not for this call, or has expired")
	}
	return d.hear(ctx, q, d.given(q))
}

func (d *dialogue) makeCall(ctx context.Context) (*tool.Call, *question, error) {
	call, err := d.Pipeline.Call(ctx, d.wanted)
	if fetched := d.fetched; err == nil && fetched != nil && call.Status == tool.Succeeded {
		if call, d.fetched = fetched, nil; call.Approval != nil {
			d.settled = call.Approval.ID // the model is not to have its user asked over and over
		}
	}
	return call, nil, err
}

// given takes the request's answer to a question, if it has one.
func (d *dialogue) given(q *question) *tool.QuestionAnswer {
	answer, answered := d.request.Params.Answers[q.key()]
	if delete(d.request.Params.Answers, q.key()); !answered {
		return nil
	}
	return &answer
}

// askAbout is nil unless the call needs its user. Only a server's question is returned to a client that cannot ask them.
func (d *dialogue) askAbout(call *tool.Call) (q *question) {
	switch forms, links := d.prompts(d.request); {
	case call.OpenQuestion() != nil:
		asked := call.Question
		q = &question{Server: asked.ID, Key: asked.Key, params: protocol.Elicitation{Mode: "form", Message: asked.Message, Schema: asked.Schema}}
		if asked.Schema == nil {
			q.params.Mode, q.params.URL = "url", asked.URL
		}
	case forms && call.Status == tool.Pending && call.Approval != nil && call.Approval.Kind == tool.ByUser &&
		call.Approval.Status == tool.Open:
		fields := `{}`
		if call.Approval.CanRemember {
			fields = `{"remember":{"type":"boolean","title":"Always allow this tool","default":false}}`
		}
		q = &question{Approval: call.Approval.ID, params: form("Do you approve this call?\n\n"+call.Approval.Prompt, fields)}
	case forms && links && call.Error != nil && call.Error.Connect != nil:
		connect := call.Error.Connect
		q = &question{params: protocol.Elicitation{Mode: "url", URL: connect.URL,
			Message: fmt.Sprintf("Connect your %s account.", connect.Connection)}}
	default:
		return nil
	}
	if q.Call = call.ID; q.id() == d.settled {
		return nil
	}
	return q
}

func form(message, fields string) protocol.Elicitation {
	return protocol.Elicitation{Mode: "form", Message: message, Schema: jsonvalue.Raw(`{"type":"object","properties":` + fields + `}`)}
}

// put gets the answer to a question, unless that must come with a later request. It is nil if the question has been overtaken.
func (d *dialogue) put(ctx context.Context, q *question) (answer *tool.QuestionAnswer, later bool) {
	// A client may know a server's question and answer it at once. An approval must have been shown.
	if q.Server != "" && q.Key != "" {
		if answer = d.given(q); answer != nil {
			return answer, false
		}
	}
	switch forms, links := d.prompts(d.request); {
	case q.params.URL == "" && !forms, q.params.URL != "" && !links:
		return &tool.QuestionAnswer{Action: tool.Dismiss}, false
	case d.request.newest():
		return nil, true
	}
	return d.prompt(ctx, q.Call, q.params, func() bool {
		call, err := d.Records.Call(d.caller.Organisation, q.Call)
		if err != nil || q.id() == q.Call {
			return true
		}
		now := d.askAbout(&call.Call)
		return now != nil && now.id() == q.id()
	}), false
}

func (d *dialogue) askLater(q *question) *callResult {
	q.Expires = time.Now().Add(stateLifetime)
	return &callResult{
		Type: "input_required", Inputs: map[string]protocol.InputRequest{q.key(): {Method: protocol.Elicit, Params: q.params}},
		State: stateText.EncodeToString(d.Box.Seal(d.binding(), jsonvalue.Encode(q))),
	}
}

// hear acts on the person's answer, which may be nil. It returns the call as it then stands, or the question that follows.
func (d *dialogue) hear(ctx context.Context, q *question, answer *tool.QuestionAnswer) (_ *tool.Call, _ *question, err error) {
	if answer == nil {
		return d.await(ctx, q)
	}
	by := pipeline.Decider{
		Organisation: d.caller.Organisation, Credential: d.caller.Credential, Name: "the user, in their MCP client",
		Prompted: true, Asides: d.caller.Asides,
	}
	content, _ := jsonvalue.ParseObject(answer.Content) // one that is no object says nothing
	switch d.settled = q.id(); {
	case q.Server != "":
		_, err = d.Pipeline.AnswerQuestion(ctx, by, q.Server, *answer)
	case q.Approval != "" && answer.Action == tool.Accept:
		_, err = d.Pipeline.Decide(by, q.Approval, pipeline.Decision{Decision: "approve", Remember: content["remember"] == true})
	case q.Approval != "" && answer.Action == tool.Decline:
		_, err = d.Pipeline.Decide(by, q.Approval, pipeline.Decision{Decision: "deny"})
	case answer.Action == tool.Accept && !q.Code:
		q.Code, q.params = true, form("Enter the code that connecting your account ended with.", `{"code":{"type":"string","title":"Code"}}`)
		return nil, q, nil
	case answer.Action == tool.Accept:
		code, _ := content["code"].(string)
		if _, failure := d.confirm(ctx, d.caller, code); failure != nil {
			return &tool.Call{Status: tool.Failed, Error: failure, Content: failure.Error()}, nil, nil
		}
		return d.makeCall(ctx)
	}
	if wrong, isWrong := errors.AsType[fault.Fields](err); isWrong {
		return nil, nil, protocol.InvalidParams.Errorf("the answer is of no use: %v", wrong)
	} else if err != nil && !fault.Conflict.Has(err) {
		return nil, nil, err
	}
	return d.await(ctx, q)
}

func (d *dialogue) await(ctx context.Context, q *question) (*tool.Call, *question, error) {
	call, err := d.Records.Await(ctx, d.caller.Organisation, q.Call, callWait, records.Paused)
	return call, nil, err
}
