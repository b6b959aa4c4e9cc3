package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// modelWait leaves it to the workflow's own timeout to end a wait.
const modelWait = 24 * time.Hour

// take carries a step to its end, unless it must wait.
func (e *execution) take(ctx context.Context, i int) error {
	step, state := e.steps[i], &e.Course.Steps[i]
	e.forget(step.reads())
	variables, err := e.variables(ctx, i, step.reads())
	if err != nil {
		return err
	}
	value, ran, err := step.Evaluate(variables, func(inputs []jsonvalue.Object) (jsonvalue.Array, error) {
		if step.seesAll() {
			inputs = slices.Repeat([]jsonvalue.Object{{"args": variables.Args, "steps": variables.Steps}}, len(inputs))
		}
		return make(jsonvalue.Array, len(inputs)), e.runAll(ctx, step, state, inputs)
	})
	switch {
	case err != nil:
		return err
	case !ran:
		state.Status = tool.StepSkipped
		return nil
	case step.refusal != nil && value != true:
		return step.refusal
	case step.Value != "":
		e.held[step.Name] = value
	}
	state.Status = tool.StepDone
	return nil
}

// runAll makes a step's calls, from the first that has not succeeded. One that waits keeps its place among those that
// may be under way, and after a failure none starts.
func (e *execution) runAll(ctx context.Context, step *step, state *tool.StepState, inputs []jsonvalue.Object) error {
	var (
		next    atomic.Int64
		failed  atomic.Bool
		workers sync.WaitGroup
	)
	state.Calls = len(inputs)
	next.Store(int64(state.Succeeded))
	ends := make([]error, len(inputs))
	for range step.parallel {
		workers.Go(func() {
			for !failed.Load() {
				i := int(next.Add(1)) - 1
				if i >= len(inputs) {
					return
				}
				ends[i] = fault.Contain(func() error {
					_, err := e.run(ctx, step, i, jsonvalue.Encode(inputs[i]))
					return err
				})
				if _, waits := errors.AsType[waiting](ends[i]); waits {
					return
				} else if ends[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	if state.Succeeded = slices.IndexFunc(ends, func(end error) bool { return end != nil }); state.Succeeded < 0 {
		state.Succeeded = len(inputs)
		return nil
	}
	var all waiting
	for _, end := range ends {
		calls, waits := errors.AsType[waiting](end)
		if all = append(all, calls...); end != nil && !waits {
			return end
		}
	}
	return all
}

// keyOf tells a workflow's calls apart.
func keyOf(step *step, element int) string {
	if step.ForEach == "" {
		return step.Name
	}
	return fmt.Sprint(step.Name, "/", element)
}

func (e *execution) callerOf(step *step, undoes string) *tool.Caller {
	caller := e.Caller.InStep(e.CallID, tool.Frame{Edition: e.edition, Step: step.Name, Undo: undoes != ""})
	caller.Undoes = undoes
	return caller
}

// run returns the result of one call of a step. Without inputs, the call must have been made.
func (e *execution) run(ctx context.Context, step *step, element int, inputs jsonvalue.Raw) (string, error) {
	if step.Tool == "" {
		return e.ask(ctx, e.callerOf(step, ""), keyOf(step, element), inputs)
	}
	made, err := e.call(ctx, e.callerOf(step, ""), keyOf(step, element), step.Tool, inputs)
	switch {
	case err != nil:
		return "", err
	case made.Error != nil:
		return "", made.Error
	}
	return made.Content, nil
}

// call returns a call that has ended.
func (e *execution) call(ctx context.Context, caller *tool.Caller, key, toolName string, arguments jsonvalue.Raw) (*tool.Call, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	made, err := e.Delegate(ctx, caller, e.CallID+"\n"+key, toolName, arguments)
	switch {
	case err != nil || ctx.Err() != nil && made.Status != tool.Succeeded:
		return nil, cmp.Or(err, ctx.Err())
	case made.Status == tool.Pending:
		return nil, waiting{made}
	}
	return made, nil
}

// ask has the step's model answer in a run of its own. That run stops by itself if the workflow ends first.
func (e *execution) ask(ctx context.Context, caller *tool.Caller, key string, inputs jsonvalue.Raw) (string, error) {
	runID, err := e.turns.StartStep(ctx, *caller, e.Agent, key, string(inputs))
	for err == nil {
		var run *tool.Run
		if run, err = e.turns.Await(ctx, caller.Organisation, runID, modelWait, true); err != nil {
			break
		}
		switch i := slices.IndexFunc(run.Calls, func(call tool.Call) bool { return call.Status == tool.Pending }); {
		case run.Error != nil:
			return "", run.Error
		case run.Status == tool.Succeeded:
			return run.Reply, nil
		case i >= 0 && ctx.Err() == nil:
			err = waiting{&run.Calls[i]}
		default:
			err = ctx.Err()
		}
	}
	return "", err
}
