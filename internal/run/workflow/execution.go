package workflow

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// execution is one call of a workflow.
type execution struct {
	*workflow
	tool.Invocation
	// held are the results that are in memory.
	held jsonvalue.Object
}

// waiting ends a pass through the steps at calls that need someone.
type waiting []*tool.Call

func (waiting) Error() string { return "a step is waiting" }

func (e *execution) Preview() tool.Preview {
	return tool.Preview{Method: "WORKFLOW", URL: e.name, Body: string(jsonvalue.Encode(e.Arguments))}
}

func (e *execution) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	undoing := e.Course.Cause != nil
	var result tool.Result
	err := outlastOutage(ctx, func() (err error) {
		if undoing {
			return e.back(ctx)
		}
		result, err = e.forward(ctx)
		return err
	})
	switch calls, paused := errors.AsType[waiting](err); {
	case paused:
		return tool.Result{Waiting: calls}, nil
	case undoing && err != nil && ctx.Err() != nil:
		return tool.Result{TurnsBack: true}, nil // with new time
	case undoing:
		return tool.Result{}, e.failure()
	case err == nil:
		return result, nil
	}
	e.stop(e.causeOf(ctx, err))
	if slices.ContainsFunc(e.steps[:len(e.Course.Steps)], func(s *step) bool { return s.undo != nil || s.parallel > 1 }) {
		return tool.Result{TurnsBack: true}, nil
	}
	return tool.Result{}, e.failure()
}

func outlastOutage(ctx context.Context, try func() error) error {
	for {
		err := try()
		if !errors.Is(err, store.ErrUnavailable) {
			return err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return err
		}
	}
}

// forward goes on from the first step that has not ended.
func (e *execution) forward(ctx context.Context) (tool.Result, error) {
	for i, step := range e.steps {
		if i == len(e.Course.Steps) {
			e.Course.Steps = append(e.Course.Steps, tool.StepState{Name: step.Name, Status: tool.StepWaiting})
		}
		if e.Course.Steps[i].Status != tool.StepWaiting {
			continue
		}
		if err := e.take(ctx, i); err != nil {
			return tool.Result{}, err
		}
	}
	value, err := e.result(ctx)
	if text, ok := value.(string); ok {
		return tool.Result{Content: []byte(text)}, err
	}
	return tool.Result{Content: jsonvalue.Encode(value), JSON: true}, err
}

func (e *execution) result(ctx context.Context) (jsonvalue.Value, error) {
	if e.output == nil {
		for i, state := range slices.Backward(e.Course.Steps) {
			if state.Status == tool.StepDone && e.steps[i].refusal == nil {
				return e.valueOf(ctx, i)
			}
		}
		return "The workflow ended, and no step had to run.", nil
	}
	variables, err := e.variables(ctx, len(e.steps), readBy(policy.Expression{Program: e.output}))
	if err != nil {
		return nil, err
	}
	value, _, err := e.output.Value(&variables)
	if err != nil {
		return nil, tool.InvalidArguments.Errorf("the workflow's output could not be worked out: %v", err)
	}
	return value, nil
}

func (e *execution) causeOf(ctx context.Context, err error) *tool.Error {
	cause, named := errors.AsType[*tool.Error](err)
	switch _, mistaken := errors.AsType[policy.Mistake](err); {
	case named:
		return cause
	case mistaken:
		return tool.InvalidArguments.Errorf("%v", err)
	case ctx.Err() != nil:
		return tool.Timeout.Errorf("the workflow ran out of time; if the step changes something, it may have")
	case fault.NotFound.Has(err):
		return tool.ToolChanged.Errorf("%v", err)
	}
	slog.Error("a workflow failed", "call", e.CallID, "error", err)
	return tool.UpstreamError.Errorf("something went wrong; the server's log has the cause")
}
