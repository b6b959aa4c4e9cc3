package rest

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// WorkflowRequest asks for one run of a workflow.
type WorkflowRequest struct {
	access.Acting
	Arguments    jsonvalue.Raw `json:"arguments,omitzero" doc:"An object that fits the workflow's input schema."`
	SkipApproval bool          `json:"skip_approval,omitzero"`
	Test         bool          `json:"test,omitzero" doc:"Also run event steps, which you then answer yourself. Needs the write scope."`
}

func (a *API) runWorkflow(ctx context.Context, by *access.Principal, in *struct {
	Named
	Waiting
	Repeatable
	Body WorkflowRequest
}) (*progress[*tool.Call], error) {
	if by.User != nil {
		return nil, fault.Forbidden.New("a key that is tied to a user reaches a workflow only through an agent's tool")
	}
	call := CallRequest{Acting: in.Body.Acting, Tool: in.Name, Arguments: in.Body.Arguments, SkipApproval: in.Body.SkipApproval}
	request, err := call.request(a, by, "", in.Waiting, in.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	workflow, err := a.find(by, catalog.Workflows, in.Name)
	if err != nil {
		return nil, err
	}
	if request.Caller.Workflow = workflow.Ref; in.Body.Test {
		if err := by.Need(access.Write); err != nil {
			return nil, err
		}
		request.Caller.Channel = tool.ChannelTest
	}
	return callProgress(a.Pipeline.Call(ctx, request))
}
