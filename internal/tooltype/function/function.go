// Package function is the tool type that the builder's own code answers, from a worker or from the calling process.
package function

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Compile is the type's [tool.Compiler].
func Compile(_ string, definition *tool.Definition) (tool.Executor, error) {
	switch {
	case definition.Auth.IsSet():
		return nil, fault.At("auth", "a function has its own credentials, and is told who the user is")
	case definition.Controls.IdempotencyHeader != "":
		return nil, fault.At("controls.idempotency_header", "a write never goes to a function twice; it gets the call's id to pass on as a key")
	}
	return executor{definition.Function, definition.Controls.Cache}, nil
}

type executor struct {
	*tool.Function
	cache tool.Cache
}

func (executor) Needs() tool.Needs { return tool.Needs{} }

func (e executor) Prepare(invocation tool.Invocation) (tool.Request, error) {
	caller := invocation.Caller
	return request{e.Worker, invocation.Dispatch, tool.Job{
		ID: invocation.CallID, Tool: e.Name, Arguments: jsonvalue.Encode(invocation.Arguments),
		User: caller.User.Told(e.cache), Conversation: caller.Conversation,
	}}, nil
}

type request struct {
	worker   string
	dispatch func(context.Context, tool.Job) (tool.Result, *tool.Failure)
	job      tool.Job
}

func (r request) Preview() tool.Preview {
	preview := tool.Preview{Method: "FUNCTION", URL: r.worker + "/" + r.job.Tool, Body: string(r.job.Arguments)}
	if r.job.User != nil {
		preview.Headers = []tool.Header{{Name: "User", Value: string(jsonvalue.Encode(r.job.User))}}
	}
	return preview
}

func (r request) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	return r.dispatch(ctx, r.job)
}
