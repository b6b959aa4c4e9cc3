package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// stop ends the way forward at the step that is under way, if one is.
func (e *execution) stop(cause *tool.Error) {
	e.Course.Cause = &tool.Error{Code: cause.Code, Message: cause.Message, Connect: cause.Connect}
	if last := &e.Course.Steps[len(e.Course.Steps)-1]; last.Status == tool.StepWaiting {
		last.Status, e.Course.Cause.Message = tool.StepFailed, fmt.Sprintf("the workflow stopped at its step %s: %s", last.Name, cause.Message)
	}
}

// back undoes the calls that succeeded, the last first. An undo that fails keeps no other from being tried.
func (e *execution) back(ctx context.Context) error {
	for course := e.Course; course.StepsBack < len(course.Steps); course.StepsBack, course.CallsBack = course.StepsBack+1, 0 {
		i := len(course.Steps) - 1 - course.StepsBack
		// Calls of the step that failed may have been under way, so they are counted again even if none can be undone.
		step, state := e.steps[i], &course.Steps[i]
		if step.Tool == "" || step.undo == nil && state.Status != tool.StepFailed {
			continue
		}
		if course.CallsBack == 0 {
			state.Succeeded = 0
		}
		for inputsOf := e.undoInputs(ctx, i); course.CallsBack < state.Calls; course.CallsBack++ {
			if err := e.reverse(ctx, step, state, state.Calls-1-course.CallsBack, inputsOf); err != nil {
				return err
			}
		}
		if state.Status == tool.StepDone && state.Undone > 0 && state.Undone == state.Succeeded {
			state.Status = tool.StepUndone
		}
	}
	return nil
}

// inputsOf works out the inputs that undo one call of a step.
type inputsOf func(element int, result string) (jsonvalue.Object, error)

func (e *execution) undoInputs(ctx context.Context, i int) inputsOf {
	var (
		step      = e.steps[i]
		variables rule.Variables
		items     jsonvalue.Array
	)
	return func(element int, result string) (_ jsonvalue.Object, err error) {
		if items == nil {
			reads := readBy(append(step.Expressions(), step.undo.Expressions()...)...)
			e.forget(reads)
			if variables, err = e.variables(ctx, i, reads); err != nil {
				return nil, err
			}
			if items, err = step.Items(&variables); err != nil {
				return nil, err
			}
		}
		variables.Item, variables.Result = items[element], parse(result)
		return step.undo.InputsFor(&variables)
	}
}

// passing holds for what is over after a wait, a restart or more time.
func passing(ctx context.Context, err error) bool {
	_, waits := errors.AsType[waiting](err)
	return waits || errors.Is(err, store.ErrUnavailable) || err != nil && ctx.Err() != nil
}

// reverse undoes one call, if it was made and is known to have succeeded, and counts what came of that.
func (e *execution) reverse(ctx context.Context, step *step, state *tool.StepState, element int, inputsOf inputsOf) error {
	made, err := e.call(ctx, e.callerOf(step, ""), keyOf(step, element), step.Tool, nil)
	switch {
	case fault.NotFound.Has(err):
		return nil
	case err != nil:
		return err
	case made.Error != nil:
		state.Unknown += unknown(made.Error)
		return nil
	case step.undo == nil:
		state.Succeeded++
		return nil
	}
	inputs, err := inputsOf(element, made.Content)
	if err == nil {
		made, err = e.call(ctx, e.callerOf(step, made.ID), "undo\n"+keyOf(step, element), step.undo.Tool, jsonvalue.Encode(inputs))
	}
	if err == nil && made.Error != nil {
		err = made.Error
	}
	if passing(ctx, err) {
		return err
	}
	if state.Succeeded++; err == nil {
		state.Undone++
	} else {
		failure := e.causeOf(ctx, err)
		state.UndoError, state.Unknown = failure.Code, state.Unknown+unknown(failure)
	}
	return nil
}

func unknown(failure *tool.Error) int {
	if failure.Code == tool.OutcomeUnknown {
		return 1
	}
	return 0
}

// failure says why the workflow stopped, what was reversed and what stands.
func (e *execution) failure() *tool.Failure {
	var undone, standing, unsure []string
	for _, state := range e.Course.Steps {
		part := func(list *[]string, count int, remark string) {
			if count > 0 && state.Calls > 1 {
				*list = append(*list, fmt.Sprintf("%s (%d of %d)%s", state.Name, count, state.Calls, remark))
			} else if count > 0 {
				*list = append(*list, state.Name+remark)
			}
		}
		why := ""
		if state.UndoError != "" {
			why = fmt.Sprintf(" (undoing ended with %s)", state.UndoError)
		}
		part(&undone, state.Undone, "")
		part(&standing, state.Succeeded-state.Undone, why)
		part(&unsure, state.Unknown, "")
	}
	cause := e.Course.Cause
	failure := &tool.Failure{Code: cause.Code, Message: cause.Message, Connect: cause.Connect, Delivery: tool.Answered}
	tell := func(what string, steps []string) {
		if len(steps) > 0 {
			failure.Message = fmt.Sprintf("%s. %s: %s", strings.TrimSuffix(failure.Message, "."), what, strings.Join(steps, ", "))
		}
	}
	tell("These steps were undone", undone)
	tell("These steps had finished, and are not undone", standing)
	tell("Staff must find out what became of these", unsure)
	return failure
}
