package mcp

import (
	"context"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/notify"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// callWait ends before the minute after which clients commonly give up.
const callWait = 50 * time.Second

const complete = "complete"

func (ex *exchange) call(ctx context.Context, r *request) (*callResult, error) {
	wanted := pipeline.Request{Caller: ex.caller, Tool: r.Params.Name, Arguments: r.Params.Arguments, Wait: callWait, UntilDelivered: true}
	relayed := wanted.Tool == tool.CallRead || wanted.Tool == tool.CallWrite
	if relayed {
		var inner struct {
			Tool      string        `json:"tool"`
			Arguments jsonvalue.Raw `json:"arguments"`
		}
		if err := jsonvalue.Decode(wanted.Arguments, &inner); err != nil {
			return saying(tool.InvalidArguments.Errorf("%v", err).Error(), true), nil
		}
		wanted.ReadOnly = wanted.Tool == tool.CallRead
		wanted.Tool, wanted.Arguments = inner.Tool, inner.Arguments
	}
	call, asked, err := ex.converse(ctx, r, wanted)
	switch {
	case err != nil || asked != nil:
		return asked, err
	case call.Error != nil && call.Error.Code == tool.ToolNotFound && !relayed:
		return nil, protocol.InvalidParams.Errorf("%s", call.Content)
	}
	return ex.resultOf(call)
}

func (s *Builtins) textOf(organisation string, call *tool.Call) string {
	next := fmt.Sprintf(`Do not call %s again; call %s with {"call":%q} to get the outcome.`, call.Tool, outcomeTool.Name, call.ID)
	switch {
	case call.OpenQuestion() != nil:
		return call.Content + " " + next
	case call.Status == tool.Pending && call.Approval != nil && call.Approval.Status == tool.Open:
		page := notify.PageOf(s.PublicURL, organisation, call.Approval.ID)
		return fmt.Sprintf("%s Only a person can decide it, by signing in at %s . Give the user this link. %s", call.Content, page, next)
	case call.Status == tool.Pending:
		return fmt.Sprintf("%s Only a person can decide it, at %s/calls/%s . %s", call.Content, s.PublicURL, call.ID, next)
	case call.Status == tool.Running:
		return "The call is still running. " + next
	case call.Error != nil && call.Error.Connect != nil:
		return fmt.Sprintf("%s . It ends with a code; ask the user for that, pass it to %s, and call again.", call.Content, confirmTool.Name)
	}
	return call.Content
}
