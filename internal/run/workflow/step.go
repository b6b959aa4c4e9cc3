package workflow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// stepWait leaves it to the workflow's own timeout to end a wait.
const stepWait = 24 * time.Hour

// take returns a step's result, running the step unless that has been done.
func (p *play) take(ctx context.Context, s step, facts *rule.Facts) (string, error) {
	if err := cmp.Or(ctx.Err(), pipeline.CheckWanted(p.Store.Reader, p.Caller)); err != nil {
		return "", err
	}
	arguments, err := s.arguments(facts)
	if err != nil {
		return "", err
	}
	caller := *p.Caller
	caller.Workflow, caller.Step, caller.Parent = p.name, s.Name, p.CallID
	if s.Tool == "" {
		return p.ask(ctx, &caller, arguments)
	}
	return p.call(ctx, pipeline.Request{Caller: &caller, Tool: s.Tool, Arguments: arguments, IdempotencyKey: p.CallID + "\n" + s.Name, Wait: stepWait})
}

func (p *play) call(ctx context.Context, request pipeline.Request) (string, error) {
	organisation := request.Caller.Organisation
	// A step that has a record is never compared with its inputs, which a mapping may give in another order.
	made, err := p.Pipeline.Find(request.Caller, request.IdempotencyKey)
	if fault.NotFound.Has(err) {
		made, err = p.Pipeline.Call(ctx, request)
	} else if err == nil && made.Status == tool.Running {
		made, err = p.Pipeline.Wait(ctx, organisation, made.ID, stepWait, pipeline.Paused)
	}
	switch {
	case err != nil || ctx.Err() != nil && made.Status != tool.Succeeded:
		return "", cmp.Or(err, ctx.Err())
	case made.Status == tool.Pending:
		return "", waiting{made}
	case made.Error != nil:
		return "", made.Error
	}
	return p.Pipeline.WholeResult(organisation, made)
}

// ask has the step's model answer in a run of its own.
func (p *play) ask(ctx context.Context, caller *tool.Caller, inputs jsonvalue.Raw) (string, error) {
	runID, err := p.Runner.StartStep(ctx, caller, string(inputs))
	for err == nil {
		var run *tool.Run
		if run, err = p.Runner.Wait(ctx, caller.Organisation, runID, stepWait, true); err != nil {
			break
		}
		switch i := slices.IndexFunc(run.Calls, func(call tool.Call) bool { return call.Status == tool.Pending }); {
		case run.Error != nil:
			return "", run.Error
		case run.Status == tool.Succeeded:
			return run.Reply, nil
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			err = cmp.Or(p.Runner.Cancel(caller.Organisation, runID), ctx.Err())
		case i >= 0:
			err = waiting{&run.Calls[i]}
		default:
			err = ctx.Err()
		}
	}
	return "", err
}
