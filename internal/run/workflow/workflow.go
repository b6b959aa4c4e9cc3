// Package workflow is the type of tool that runs ordered steps. It keeps no results of its own: each is in the
// record of its step's call, which is asked for under a key. So going on after a crash repeats nothing.
package workflow

import (
	"cmp"
	"errors"
	"slices"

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
	steps   []*step
	// output is nil when the last step's result is the workflow's.
	output *rule.Program
}

type step struct {
	*policy.Source
	parallel int
	// refusal is set on a step that requires its value to be true.
	refusal *tool.Error
	undo    *policy.Source
}

// Compiler returns the type's compiler. Model steps are turns.
func Compiler(turns *agent.Turns) tool.Compiler {
	return func(_ string, definition *tool.Definition) (_ tool.Executor, err error) {
		spec := definition.Workflow.Resolved.(*catalog.Workflow)
		w := &workflow{turns: turns, name: spec.Name, edition: definition.Workflow.Edition}
		if spec.Output != "" {
			w.output, err = rule.InWorkflow.Value(spec.Output)
		}
		for _, each := range spec.Steps {
			compiled, stepErr := compileStep(each)
			w.steps, err = append(w.steps, compiled), errors.Join(err, stepErr)
		}
		return w, err
	}
}

func compileStep(spec catalog.WorkflowStep) (_ *step, err error) {
	s := &step{parallel: max(spec.Parallel, 1)}
	if spec.Require != "" {
		spec.Value, s.refusal = tool.Scalar(spec.Require), tool.PolicyDenied.Errorf("%s", cmp.Or(spec.Reason, "what it requires does not hold"))
	}
	if s.Source, err = policy.CompileSource(spec.Source, rule.InWorkflow); err == nil && spec.Undo != nil {
		s.undo, err = policy.CompileSource(spec.UndoSource(), spec.UndoScope())
	}
	return s, err
}

func (w *workflow) Needs() tool.Needs { return tool.Needs{} }

func (w *workflow) Prepare(invocation tool.Invocation) (tool.Request, error) {
	return &execution{workflow: w, Invocation: invocation, held: jsonvalue.Object{}}, nil
}

// reader says whether a step's result is read.
type reader func(step string) bool

func readBy(expressions ...policy.Expression) reader {
	var names []string
	all := false
	for _, e := range expressions {
		members, whole := e.Members(rule.Steps)
		names, all = append(names, members...), all || whole
	}
	return func(step string) bool { return all || slices.Contains(names, step) }
}

// seesAll holds for a model step without inputs, which is shown every result.
func (s *step) seesAll() bool { return s.Tool == "" && s.Value == "" && len(s.Inputs) == 0 }

func (s *step) reads() reader {
	if s.seesAll() {
		return func(string) bool { return true }
	}
	return readBy(s.Expressions()...)
}
