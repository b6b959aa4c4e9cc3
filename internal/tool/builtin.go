package tool

import (
	"context"
	"errors"
	"log/slog"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Answer is the executor of a built-in tool. An *Error reaches the model as it is.
type Answer func(ctx context.Context, caller *Caller, arguments jsonvalue.Raw) (Result, error)

// Needs implements [Executor].
func (Answer) Needs() Needs { return Needs{} }

// Prepare implements [Executor].
func (a Answer) Prepare(invocation Invocation) (Request, error) {
	return builtinRequest{a, invocation}, nil
}

type builtinRequest struct {
	answer     Answer
	invocation Invocation
}

func (builtinRequest) Preview() Preview { return Preview{} }

func (r builtinRequest) Send(ctx context.Context) (Result, *Failure) {
	result, err := r.answer(ctx, r.invocation.Caller, jsonvalue.Encode(r.invocation.Arguments))
	if err == nil {
		return result, nil
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		slog.Error("a built-in tool failed", "call", r.invocation.CallID, "error", err)
		failure = UpstreamError.Errorf("Toolcrib could not answer just now")
	}
	return Result{}, &Failure{Code: failure.Code, Message: failure.Message, Delivery: Rejected}
}
