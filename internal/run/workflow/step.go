package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// modelWait leaves it to the workflow's own timeout to end a wait.
const modelWait = 24 * time.Hour

// take returns a step's result for each set of inputs, and runs those that have not been run.
func (e *execution) take(ctx context.Context, step *policy.Source, variables *rule.Variables, inputs []jsonvalue.Object) (results jsonvalue.Array, err error) {
	caller := e.Caller.InStep(e.CallID, tool.Frame{Edition: e.edition, Step: step.Name})
	for i, arguments := range inputs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		key, content := step.Name, ""
		if step.ForEach != "" {
			key += fmt.Sprint("/", i)
		}
		switch {
		case step.Tool != "":
			content, err = e.call(ctx, caller, key, step.Tool, arguments)
		case len(step.Inputs) == 0:
			content, err = e.ask(ctx, caller, key, jsonvalue.Object{"args": variables.Args, "steps": variables.Steps})
		default:
			content, err = e.ask(ctx, caller, key, arguments)
		}
		if err != nil {
			return nil, err
		}
		results = append(results, valueOf(content))
	}
	return results, nil
}

func (e *execution) call(ctx context.Context, caller *tool.Caller, key, toolName string, arguments jsonvalue.Object) (string, error) {
	made, err := e.Delegate(ctx, caller, e.CallID+"\n"+key, toolName, jsonvalue.Encode(arguments))
	switch {
	case err != nil || ctx.Err() != nil && made.Status != tool.Succeeded:
		return "", cmp.Or(err, ctx.Err())
	case made.Status == tool.Pending:
		return "", waiting{made}
	case made.Error != nil:
		return "", made.Error
	}
	return made.Content, nil
}

// ask has the step's model answer in a run of its own. That run stops by itself if the workflow ends first.
func (e *execution) ask(ctx context.Context, caller *tool.Caller, key string, inputs jsonvalue.Object) (string, error) {
	runID, err := e.turns.StartStep(ctx, *caller, e.Agent, key, string(jsonvalue.Encode(inputs)))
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
