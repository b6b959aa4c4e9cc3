// Package workflow is the type of tool that runs ordered steps. It keeps no state of its own: after a
// pause or a crash it starts from the top, and finds each finished step in the record.
package workflow

import (
	"errors"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type workflow struct {
	turns   *agent.Turns
	name    string
	edition tool.Edition
	steps   []*policy.Source
	// output is nil when the last step's result is the workflow's.
	output *rule.Program
}

// Compiler returns the type's compiler. Model steps are turns.
func Compiler(turns *agent.Turns) tool.Compiler {
	return func(_ string, definition *tool.Definition) (_ tool.Executor, err error) {
		spec := definition.Workflow.Resolved.(*catalog.Workflow)
		w := &workflow{turns: turns, name: spec.Name, edition: definition.Workflow.Edition}
		if spec.Output != "" {
			w.output, err = rule.InWorkflow.Value(spec.Output)
		}
		for _, step := range spec.Steps {
			compiled, stepErr := policy.CompileSource(step.Source, rule.InWorkflow)
			w.steps, err = append(w.steps, compiled), errors.Join(err, stepErr)
		}
		return w, err
	}
}

func (w *workflow) Needs() tool.Needs { return tool.Needs{} }

func (w *workflow) Prepare(invocation tool.Invocation) (tool.Request, error) {
	return &execution{workflow: w, Invocation: invocation}, nil
}

// valueOf is a result as expressions read it: JSON if it is that, and otherwise text.
func valueOf(content string) jsonvalue.Value {
	if value, err := jsonvalue.Parse([]byte(content)); err == nil {
		return value
	}
	return content
}

func resultOf(value jsonvalue.Value) tool.Result {
	if text, ok := value.(string); ok {
		return tool.Result{Content: []byte(text)}
	}
	return tool.Result{Content: jsonvalue.Encode(value), JSON: true}
}
