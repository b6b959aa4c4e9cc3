package workflow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// execution is one call of a workflow.
type execution struct {
	*workflow
	tool.Invocation
	// at is the step under way, and finished are those that succeeded.
	at       string
	finished []string
}

// waiting ends a pass through the steps at calls that need someone.
type waiting []*tool.Call

func (waiting) Error() string { return "a step is waiting" }

func (e *execution) Preview() tool.Preview {
	return tool.Preview{Method: "WORKFLOW", URL: e.name, Body: string(jsonvalue.Encode(e.Arguments))}
}

func (e *execution) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	for {
		result, err := e.pass(ctx)
		if err == nil {
			return result, nil
		}
		if calls, paused := errors.AsType[waiting](err); paused {
			return tool.Result{Waiting: calls}, nil
		}
		if !errors.Is(err, store.ErrUnavailable) {
			return tool.Result{}, e.failure(ctx, err)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return tool.Result{}, e.failure(ctx, err)
		}
	}
}

func (e *execution) pass(ctx context.Context) (tool.Result, error) {
	// The clock and the agent's name stand still, so that each pass makes the same choices.
	variables := rule.Variables{
		Args: e.Arguments, Auth: e.Auth, Agent: e.Agent, Channel: string(e.Caller.Channel), Now: e.Started, Steps: jsonvalue.Object{},
		Tool: rule.Tool{Name: e.name, Type: string(tool.TypeWorkflow)},
	}
	e.finished = nil
	var last jsonvalue.Value = "The workflow ended, and no step had to run."
	for _, step := range e.steps {
		e.at = step.Name
		value, ran, err := step.Evaluate(variables, func(inputs []jsonvalue.Object) (jsonvalue.Array, error) {
			return e.take(ctx, step, &variables, inputs)
		})
		if err != nil {
			return tool.Result{}, err
		}
		if ran {
			last, variables.Steps[step.Name], e.finished = value, value, append(e.finished, step.Name)
		}
	}
	if e.at = ""; e.output != nil {
		var err error
		if last, _, err = e.output.Value(&variables); err != nil {
			return tool.Result{}, tool.InvalidArguments.Errorf("the workflow's output could not be worked out: %v", err)
		}
	}
	return resultOf(last), nil
}

func (e *execution) failure(ctx context.Context, err error) *tool.Failure {
	cause, named := errors.AsType[*tool.Error](err)
	switch _, mistaken := errors.AsType[policy.Mistake](err); {
	case named:
	case mistaken:
		cause = tool.InvalidArguments.Errorf("%v", err)
	case ctx.Err() != nil:
		cause = tool.Timeout.Errorf("the workflow ran out of time; if the step changes something, it may have")
	case fault.NotFound.Has(err):
		cause = tool.ToolChanged.Errorf("%v", err)
	default:
		slog.Error("a workflow failed", "call", e.CallID, "error", err)
		cause = tool.UpstreamError.Errorf("something went wrong; the server's log has the cause")
	}
	failure := &tool.Failure{Code: cause.Code, Message: cause.Message, Connect: cause.Connect, Delivery: tool.Answered}
	if e.at != "" {
		failure.Message = fmt.Sprintf("the workflow stopped at its step %s: %s", e.at, failure.Message)
	}
	if len(e.finished) > 0 {
		failure.Message = fmt.Sprintf("%s. These steps had finished, and are not undone: %s",
			strings.TrimSuffix(failure.Message, "."), strings.Join(e.finished, ", "))
	}
	return failure
}
