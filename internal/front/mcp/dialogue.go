package mcp

import (
	"context"
	"encoding/base64"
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
	*Server
	request *request
	wanted  pipeline.Request
}

// question is what a client was asked. It travels sealed, and bound to the caller and the call.
type question struct {
	Call string `json:"call"`
	// Approval is empty when the person was asked to connect an account: first to open the link, then for the Code.
	Approval string    `json:"approval,omitzero"`
	Code     bool      `json:"code,omitzero"`
	Expires  time.Time `json:"expires"`
}

type inputRequest struct {
	Method string      `json:"method"`
	Params elicitation `json:"params"`
}

type elicitation struct {
	Mode    string        `json:"mode"`
	Message string        `json:"message"`
	URL     string        `json:"url,omitzero"`
	Schema  jsonvalue.Raw `json:"requestedSchema,omitzero"`
}

// answer is what the person did: accept, decline or cancel.
type answer struct {
	Action  string           `json:"action"`
	Content jsonvalue.Object `json:"content"`
}

func (d *dialogue) binding() string {
	return "mcp " + d.wanted.Caller.Scope() + d.wanted.Caller.Credential + pipeline.Fingerprint(d.wanted)
}

// next returns the call as it now stands, or the result that asks for input.
func (d *dialogue) next(ctx context.Context) (*tool.Call, *callResult, error) {
	if d.request.Params.State != "" {
		return d.hear(ctx)
	}
	call, err := d.Pipeline.Call(ctx, d.wanted)
	if err != nil {
		return nil, nil, err
	}
	return call, d.askAbout(call), nil
}

// askAbout is nil unless the call needs its user, and the client can ask them.
func (d *dialogue) askAbout(call *tool.Call) *callResult {
	capabilities := d.request.Params.Meta.Capabilities
	if !d.request.newest() || capabilities.Elicitation == nil {
		return nil
	}
	links := capabilities.Elicitation.URL != nil
	forms := capabilities.Elicitation.Form != nil || !links
	switch {
	case forms && call.Status == tool.Pending && call.Approval != nil && call.Approval.Kind == tool.ByUser:
		fields := `{}`
		if call.Approval.CanRemember {
			fields = `{"remember":{"type":"boolean","title":"Always allow this tool","default":false}}`
		}
		return d.ask(question{Call: call.ID, Approval: call.Approval.ID}, form("Do you approve this call?\n\n"+call.Approval.Prompt, fields))
	case forms && links && call.Error != nil && call.Error.Connect != nil:
		connect := call.Error.Connect
		return d.ask(question{Call: call.ID}, elicitation{Mode: "url", URL: connect.URL, Message: fmt.Sprintf("Connect your %s account.", connect.Connection)})
	}
	return nil
}

func form(message, fields string) elicitation {
	return elicitation{Mode: "form", Message: message, Schema: jsonvalue.Raw(`{"type":"object","properties":` + fields + `}`)}
}

func (d *dialogue) ask(q question, params elicitation) *callResult {
	q.Expires = time.Now().Add(stateLifetime)
	return &callResult{
		Type: "input_required", Inputs: map[string]inputRequest{inputKey: {"elicitation/create", params}},
		State: stateText.EncodeToString(d.Box.Seal(d.binding(), jsonvalue.Encode(q))),
	}
}

func (d *dialogue) asked() (q question, err error) {
	sealed, err := stateText.DecodeString(d.request.Params.State)
	if err != nil || seal.Load(d.Box, d.binding(), sealed, &q) != nil || time.Now().After(q.Expires) {
		return q, protocol.InvalidParams.Errorf("the request state is not for this call, or has expired")
	}
	return q, nil
}

// hear acts on the person's answer.
func (d *dialogue) hear(ctx context.Context) (*tool.Call, *callResult, error) {
	q, err := d.asked()
	if err != nil {
		return nil, nil, err
	}
	caller := d.wanted.Caller
	answer, answered := d.request.Params.Answers[inputKey]
	accepted := answer.Action == "accept"
	switch {
	case q.Approval != "" && (accepted || answer.Action == "decline"):
		decision := pipeline.Decision{Decision: "deny"}
		if accepted {
			decision = pipeline.Decision{Decision: "approve", Remember: answer.Content["remember"] == true}
		}
		by := pipeline.Decider{Organisation: caller.Organisation, Credential: caller.Credential, Name: "the user, in their MCP client", Prompted: true}
		if _, err := d.Pipeline.Decide(by, q.Approval, decision); err != nil && !fault.Conflict.Has(err) {
			return nil, nil, err
		}
	case accepted && !q.Code:
		q.Code = true
		return nil, d.ask(q, form("Enter the code that connecting your account ended with.", `{"code":{"type":"string","title":"Code"}}`)), nil
	case accepted:
		code, _ := answer.Content["code"].(string)
		if _, err := d.confirm(ctx, caller, code); err != nil {
			return nil, saying(err.Error(), true), nil
		}
		d.request.Params.State = ""
		return d.next(ctx)
	}
	call, err := d.Records.Await(ctx, caller.Organisation, q.Call, callWait, records.Paused)
	if err != nil {
		return nil, nil, err
	}
	// A question that was answered is not put again, but a workflow's later step may have another.
	if again := call.Status == tool.Pending && call.Approval != nil && call.Approval.ID == q.Approval; answered && (again || q.Approval == "") {
		return call, nil, nil
	}
	return call, d.askAbout(call), nil
}
