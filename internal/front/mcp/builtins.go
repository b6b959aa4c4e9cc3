package mcp

import (
	"context"
	"errors"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/connection"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

const outcomeWait = 25 * time.Second

var outcomeTool = tool.Definition{
	Meta:        meta.Meta{Name: tool.ReservedPrefix + "outcome"},
	Description: "Gets the outcome of a call that was still running or waiting for a person's approval. It waits a little while for one.",
	InputSchema: jsonvalue.Raw(`{"type":"object","properties":{"call":{"type":"string","pattern":"^call_[0-9a-z]{26}$",
		"description":"The call's id."}},"required":["call"]}`),
}

var confirmTool = tool.Definition{
	Meta:        meta.Meta{Name: tool.ReservedPrefix + "confirm_connection"},
	Description: "Completes the connecting of the user's account. Use only a code that the user gave you themselves.",
	InputSchema: jsonvalue.Raw(`{"type":"object","properties":{"code":{"type":"string","writeOnly":true}},"required":["code"]}`),
}

// Builtins answers the tools that only MCP clients are offered.
type Builtins struct {
	Records     *records.Service
	Connections *connection.Service
	PublicURL   string
}

// Tools are for the pipeline to run.
func (s *Builtins) Tools() []*catalog.Attachment {
	return []*catalog.Attachment{catalog.Builtin(outcomeTool, s.fetchOutcome), catalog.Builtin(confirmTool, s.confirmCode)}
}

func (s *Builtins) fetchOutcome(ctx context.Context, caller *tool.Caller, arguments jsonvalue.Raw) (tool.Result, error) {
	var ask struct {
		Call string `json:"call"`
	}
	if err := jsonvalue.Load(arguments, &ask); err != nil {
		return tool.Result{}, err
	}
	row, err := s.Records.Call(caller.Organisation, ask.Call)
	if fault.NotFound.Has(err) || err == nil && (row.Credential != caller.Credential || row.Person() != caller.User.Person() ||
		row.Ref() != caller.Agent || row.Channel != tool.ChannelMCP || row.Parent != "") {
		return tool.Result{}, tool.InvalidArguments.Errorf("you made no call with this id")
	} else if err != nil {
		return tool.Result{}, err
	}
	call, err := s.Records.AwaitCall(ctx, caller.Organisation, ask.Call, outcomeWait, func(call *tool.Call) bool {
		return call.Status.Finished() || call.OpenQuestion() != nil
	})
	if err != nil {
		return tool.Result{}, err
	}
	if exchangeOf(ctx).answered(call); call.Error != nil {
		return tool.Result{}, call.Error
	}
	exchangeOf(ctx).fetched = call
	return tool.Result{Content: []byte(s.textOf(caller.Organisation, call)), Labels: call.Labels}, nil
}

func (s *Builtins) confirmCode(ctx context.Context, caller *tool.Caller, arguments jsonvalue.Raw) (tool.Result, error) {
	var ask struct {
		Code string `json:"code"`
	}
	if err := jsonvalue.Load(arguments, &ask); err != nil {
		return tool.Result{}, err
	}
	name, failure := s.confirm(ctx, caller, ask.Code)
	if failure != nil {
		return tool.Result{}, failure
	}
	return tool.Result{Content: []byte(name + " is connected.")}, nil
}

func (s *Builtins) confirm(ctx context.Context, caller *tool.Caller, code string) (string, *tool.Error) {
	name, err := s.Connections.Confirm(ctx, caller, code)
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		return "", tool.ConnectionRequired.Errorf("%s", refusal.Message)
	} else if err != nil {
		return "", tool.UpstreamError.Errorf("the code could not be checked just now")
	}
	return name, nil
}
