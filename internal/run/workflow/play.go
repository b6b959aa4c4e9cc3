package workflow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// play is one call of a workflow.
type play struct {
	*workflow
	tool.Invocation
	// at is the step under way, and finished are those that succeeded.
	at       string
	finished []string
}

// waiting ends a pass through the steps at a call that needs someone.
type waiting struct{ call *tool.Call }

func (waiting) Error() string { return "a step is waiting" }

func (p *play) Preview() tool.Preview {
	return tool.Preview{Method: "WORKFLOW", URL: p.name, Body: string(jsonvalue.Encode(p.Arguments))}
}

func (p *play) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	for {
		result, err := p.pass(ctx)
		if err == nil {
			return result, nil
		}
		if paused, ok := errors.AsType[waiting](err); ok {
			return tool.Result{Waiting: paused.call}, nil
		}
		if !errors.Is(err, store.ErrUnavailable) {
			return tool.Result{}, p.failure(ctx, err)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return tool.Result{}, p.failure(ctx, err)
		}
	}
}

func (p *play) pass(ctx context.Context) (tool.Result, error) {
	// The clock stands still, so that each pass makes the same choices.
	facts := &rule.Facts{
		Args: p.Arguments, Auth: p.Auth, Agent: p.Caller.Agent, Channel: string(p.Caller.Channel), Now: p.Started, Steps: jsonvalue.Object{},
		Tool: rule.ToolFacts{Name: p.name, Type: string(tool.TypeWorkflow)},
	}
	p.finished = nil
	var last jsonvalue.Value = "The workflow ended, and no step had to run."
	for _, s := range p.steps {
		p.at = s.Name
		if s.when != nil {
			if holds, err := s.when.Holds(facts); err != nil {
				return tool.Result{}, tool.InvalidArguments.Errorf("its condition could not be worked out: %v", err)
			} else if !holds {
				continue
			}
		}
		content, err := p.take(ctx, s, facts)
		if err != nil {
			return tool.Result{}, err
		}
		last = valueOf(content)
		facts.Steps[s.Name], p.finished = last, append(p.finished, s.Name)
	}
	if p.at = ""; p.output != nil {
		var err error
		if last, _, err = p.output.Value(facts); err != nil {
			return tool.Result{}, tool.InvalidArguments.Errorf("the workflow's output could not be worked out: %v", err)
		}
	}
	return resultOf(last), nil
}

func (p *play) failure(ctx context.Context, err error) *tool.Failure {
	cause, named := errors.AsType[*tool.Error](err)
	switch {
	case named:
	case ctx.Err() != nil:
		cause = tool.Timeout.Errorf("the workflow ran out of time; if the step changes something, it may have")
	case fault.NotFound.Has(err):
		cause = tool.ToolChanged.Errorf("%v", err)
	default:
		slog.Error("a workflow failed", "call", p.CallID, "error", err)
		cause = tool.UpstreamError.Errorf("something went wrong; the server's log has the cause")
	}
	failure := &tool.Failure{Code: cause.Code, Message: cause.Message, Connect: cause.Connect, Delivery: tool.Answered}
	if p.at != "" {
		failure.Message = fmt.Sprintf("the workflow stopped at its step %s: %s", p.at, failure.Message)
	}
	if len(p.finished) > 0 {
		failure.Message = fmt.Sprintf("%s. These steps had finished, and are not undone: %s", strings.TrimSuffix(failure.Message, "."), strings.Join(p.finished, ", "))
	}
	return failure
}
