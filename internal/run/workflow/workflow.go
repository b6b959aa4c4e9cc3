// Package workflow is the kind of tool that runs ordered steps. It keeps no state of its own: after a
// pause or a crash it starts from the top, and finds each finished step in the record.
package workflow

import (
	"errors"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/agent"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Engine is what the steps run on.
type Engine struct {
	Store    *store.Store
	Pipeline *pipeline.Pipeline
	Runner   *agent.Runner
}

type workflow struct {
	Engine
	name  string
	steps []step
	// output is nil when the last step's result is the workflow's.
	output *rule.Program
}

type step struct {
	catalog.WorkflowStep
	when   *rule.Program
	inputs map[string]*rule.Program
}

// Compile is a [tool.Compiler].
func (e Engine) Compile(_ string, definition *tool.Definition) (tool.Executor, error) {
	var err error
	compile := func(as func(string) (*rule.Program, error), source string) *rule.Program {
		if source == "" {
			return nil
		}
		program, compileErr := as(source)
		err = errors.Join(err, compileErr)
		return program
	}
	spec := definition.Workflow.Resolved.(*catalog.Workflow)
	w := &workflow{Engine: e, name: spec.Name, output: compile(rule.Mapping, spec.Output)}
	for _, s := range spec.Steps {
		inputs := map[string]*rule.Program{}
		for name, source := range s.Inputs {
			inputs[name] = compile(rule.Mapping, string(source))
		}
		w.steps = append(w.steps, step{s, compile(rule.StepCondition, s.When), inputs})
	}
	return w, err
}

func (w *workflow) Needs() tool.Needs { return tool.Needs{} }

func (w *workflow) Prepare(invocation tool.Invocation) (tool.Request, error) {
	return &play{workflow: w, Invocation: invocation}, nil
}

func (s step) arguments(facts *rule.Facts) (jsonvalue.Raw, error) {
	if s.Tool == "" && len(s.inputs) == 0 {
		return jsonvalue.Encode(jsonvalue.Object{"args": facts.Args, "steps": facts.Steps}), nil
	}
	arguments := jsonvalue.Object{}
	for name, mapping := range s.inputs {
		value, present, err := mapping.Value(facts)
		if err != nil {
			return nil, tool.InvalidArguments.Errorf("its input %s could not be worked out: %v", name, err)
		}
		if present {
			arguments[name] = value
		}
	}
	return jsonvalue.Encode(arguments), nil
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
