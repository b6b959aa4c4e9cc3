package rest

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// WorkflowRequest asks for one run of a workflow.
type WorkflowRequest struct {
	access.Acting
	Arguments    jsonvalue.Raw `json:"arguments,omitzero" doc:"An object that fits the workflow's input schema."`
	SkipApproval bool          `json:"skip_approval,omitzero"`
}

func (a *API) runWorkflow(ctx context.Context, by *access.Principal, in *struct {
	Named
	Waiting
	Repeatable
	Body WorkflowRequest
}) (*progress[*tool.Call], error) {
	call := CallRequest{Acting: in.Body.Acting, Tool: in.Name, Arguments: in.Body.Arguments, SkipApproval: in.Body.SkipApproval}
	request, err := call.request(by, "", in.Waiting, in.IdempotencyKey)
	if err != nil {
		return nil, err
	}
	if _, err := a.find(by, catalog.Workflows, in.Name); err != nil {
		return nil, err
	}
	request.Caller.Workflow = in.Name
	return callProgress(a.Pipeline.Call(ctx, request))
}
