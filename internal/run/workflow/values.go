package workflow

import (
	"context"
	"maps"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// variables gives an expression the results that it reads of the steps before one.
func (e *execution) variables(ctx context.Context, before int, reads reader) (_ rule.Variables, err error) {
	// The clock and the agent's name stand still, so that each pass makes the same choices.
	variables := rule.Variables{
		Args: e.Arguments, Auth: e.Auth, Agent: e.Agent, Channel: string(e.Caller.Channel), Now: e.Started, Steps: jsonvalue.Object{},
		Tool: rule.Tool{Name: e.name, Type: string(tool.TypeWorkflow)},
	}
	for i, state := range e.Course.Steps[:before] {
		if state.Status != tool.StepSkipped && reads(state.Name) && err == nil {
			variables.Steps[state.Name], err = e.valueOf(ctx, i)
		}
	}
	return variables, err
}

// forget lets go of the results that the next step does not read. The record has them.
func (e *execution) forget(reads reader) {
	maps.DeleteFunc(e.held, func(step string, _ jsonvalue.Value) bool { return !reads(step) })
}

// valueOf returns the result of a step that is done.
func (e *execution) valueOf(ctx context.Context, i int) (value jsonvalue.Value, err error) {
	step := e.steps[i]
	if value, held := e.held[step.Name]; held {
		return value, nil
	}
	if step.Value != "" {
		var variables rule.Variables
		if variables, err = e.variables(ctx, i, step.reads()); err == nil {
			value, _, err = step.Evaluate(variables, nil)
		}
	} else {
		value, err = e.recorded(ctx, step, e.Course.Steps[i].Calls)
	}
	if err == nil {
		e.held[step.Name] = value
	}
	return value, err
}

func (e *execution) recorded(ctx context.Context, step *step, calls int) (jsonvalue.Value, error) {
	results := make(jsonvalue.Array, calls)
	for i := range results {
		content, err := e.run(ctx, step, i, nil)
		if err != nil {
			return nil, err
		}
		results[i] = parse(content)
	}
	if step.ForEach == "" {
		return results[0], nil
	}
	return results, nil
}

// parse is a result as expressions read it: JSON if it is that, and otherwise text.
func parse(content string) jsonvalue.Value {
	if value, err := jsonvalue.Parse([]byte(content)); err == nil {
		return value
	}
	return content
}
