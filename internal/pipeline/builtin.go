package pipeline

import (
	"context"
	"errors"
	"log/slog"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Builtin answers a built-in tool. A *tool.Error reaches the model as it is.
type Builtin func(ctx context.Context, caller *tool.Caller, arguments jsonvalue.Raw) (tool.Result, error)

// AddBuiltin gives every agent a read that Toolcrib answers itself. It panics on a bad definition.
func (p *Pipeline) AddBuiltin(definition tool.Definition, answer Builtin) {
	definition.Type, definition.Safety = "builtin", tool.SafeRead
	// Built-ins bound their own results, and a preview of a page would help nobody.
	definition.Output.MaxCharacters = 1_000_000
	compiled, err := catalog.Compile("", &definition, func(string, *tool.Definition) (tool.Executor, error) { return answer, nil })
	if err != nil {
		panic(err)
	}
	compiled.ID = definition.Name
	p.builtins[definition.Name] = catalog.Attach(compiled, catalog.AttachmentSpec{})
}

// Builtin returns a built-in tool, or nil.
func (p *Pipeline) Builtin(name string) *catalog.Attachment { return p.builtins[name] }

// Needs implements [tool.Executor].
func (Builtin) Needs() tool.Needs { return tool.Needs{} }

// Prepare implements [tool.Executor].
func (b Builtin) Prepare(invocation tool.Invocation) (tool.Request, error) {
	return builtinRequest{b, invocation}, nil
}

type builtinRequest struct {
	answer     Builtin
	invocation tool.Invocation
}

func (builtinRequest) Preview() tool.Preview { return tool.Preview{} }

func (r builtinRequest) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	result, err := r.answer(ctx, r.invocation.Caller, jsonvalue.Encode(r.invocation.Arguments))
	if err == nil {
		return result, nil
	}
	failure, ok := errors.AsType[*tool.Error](err)
	if !ok {
		slog.Error("a built-in tool failed", "call", r.invocation.CallID, "error", err)
		failure = tool.UpstreamError.Errorf("Toolcrib could not answer just now")
	}
	return tool.Result{}, &tool.Failure{Code: failure.Code, Message: failure.Message, Delivery: tool.Rejected}
}
