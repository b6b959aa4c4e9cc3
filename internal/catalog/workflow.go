package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/schema"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Workflow is ordered steps that run as one call.
type Workflow struct {
	meta.Meta
	Description string         `json:"description,omitzero" doc:"Also that of its tools, unless they have their own."`
	InputSchema jsonvalue.Raw  `json:"input_schema,omitempty"`
	Steps       []WorkflowStep `json:"steps"`
	Output      string         `json:"output,omitzero" doc:"CEL over args, auth and steps; the result of the last step that ran unless set."`
}

// WorkflowStep calls one tool, works out a value, requires something, or has a model work with a toolbox node.
type WorkflowStep struct {
	tool.Source
	Prompt  string       `json:"prompt,omitzero" doc:"In place of tool: the instructions of a model step."`
	Model   *Model       `json:"model,omitzero"`
	Toolbox *ToolboxNode `json:"toolbox,omitzero"`

	Parallel int    `json:"parallel,omitzero" doc:"How many elements of for_each run or wait at once; 1 unless set."`
	Require  string `json:"require,omitzero" doc:"In place of tool: CEL that must hold, or the workflow stops."`
	Reason   string `json:"reason,omitzero" doc:"What the caller is told when require does not hold."`
	Undo     *Undo  `json:"undo,omitzero"`
}

// Undo is the call that reverses one call of a step.
type Undo struct {
	Tool   string                 `json:"tool"`
	Inputs map[string]tool.Scalar `json:"inputs,omitempty" doc:"CEL, which can also read the call's result and its item."`
}

// UndoSource is the undo as a source with the step's name.
func (s *WorkflowStep) UndoSource() tool.Source {
	return tool.Source{Name: s.Name, Tool: s.Undo.Tool, Inputs: s.Undo.Inputs}
}

// UndoScope is what the inputs of the undo can read.
func (s *WorkflowStep) UndoScope() rule.Scope {
	if s.ForEach != "" {
		return rule.InWorkflow | rule.WithResult | rule.WithItem
	}
	return rule.InWorkflow | rule.WithResult
}

// ToolboxNode is where a model step's tools are bound.
type ToolboxNode struct {
	Tools     []AttachmentSpec `json:"tools,omitempty" doc:"As an agent's."`
	Selection Selection        `json:"selection,omitzero"`
}

const (
	maxWorkflowSteps = 100
	maxParallel      = 50
	maxStepReason    = 2000
)

// Check implements [meta.Spec].
func (w *Workflow) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(w.Name))
	input, err := schema.ForInput(nil, w.InputSchema)
	if faults.Nest("input_schema", err); err != nil {
		return faults
	}
	if len(w.Steps) == 0 || len(w.Steps) > maxWorkflowSteps {
		faults.Add("steps", "must have 1 to %d entries", maxWorkflowSteps)
		return faults
	}
	scope := expressions{workflow: &Tool{Input: input}}
	for i := range w.Steps {
		faults.Nest(fault.Index("steps", i), w.Steps[i].check(scope))
		scope.earlier = append(scope.earlier, w.Steps[i].Name)
	}
	if w.Output != "" {
		program, err := rule.InWorkflow.Value(w.Output)
		faults.Nest("output", cmp.Or(err, scope.check(program)))
	}
	return faults.Err()
}

// expressions is what a step's expressions can read.
type expressions struct {
	workflow *Tool
	earlier  []string
}

func (e expressions) check(program *rule.Program) error {
	steps, _ := program.Members(rule.Steps)
	for _, name := range steps {
		if !slices.Contains(e.earlier, name) {
			return fmt.Errorf("no earlier step is named %q%s", name, fault.Suggest(name, e.earlier))
		}
	}
	if name, hint := e.workflow.unknownArgument(program); name != "" {
		return fmt.Errorf("the workflow's input_schema has no property %q%s", name, hint)
	}
	return nil
}

func (s *WorkflowStep) check(scope expressions) error {
	var faults fault.Fields
	compiled, err := policy.CompileSource(s.Source, rule.InWorkflow)
	if faults.Nest("", err); slices.Contains(scope.earlier, s.Name) {
		faults.Add("name", "an earlier step is named %q", s.Name)
	}
	for _, e := range compiled.Expressions() {
		faults.Nest(e.Path, scope.check(e.Program))
	}
	faults.Nest("", s.checkRequirement(scope))
	faults.Nest("undo", s.checkUndo(scope))
	if s.Parallel != 0 && (s.Parallel < 1 || s.Parallel > maxParallel || s.ForEach == "") {
		faults.Add("parallel", "must be 1 to %d, beside a for_each", maxParallel)
	}
	switch asksNoModel := s.Tool != "" || s.Value != "" || s.Require != ""; {
	case asksNoModel == (s.Prompt != ""):
		faults.Add("", "needs either a tool or a prompt, or else a value or a require")
	case asksNoModel && (s.Model != nil || s.Toolbox != nil):
		faults.Add("", "calls a tool, so it takes no model and no toolbox")
	case asksNoModel:
	case s.Model == nil:
		faults.Add("model", "is required for a step with a prompt")
	case len(s.Prompt) > maxInstructions:
		faults.Add("prompt", "is longer than the limit of %d bytes", maxInstructions)
	default:
		faults.Nest("model", s.Model.check())
	}
	if s.Toolbox != nil {
		faults.Nest("toolbox", checkAttachments(s.Toolbox.Tools))
		faults.Nest("toolbox.selection", s.Toolbox.Selection.check())
	}
	return faults.Err()
}

func (s *WorkflowStep) checkRequirement(scope expressions) error {
	switch {
	case s.Require == "" && s.Reason != "":
		return fault.At("reason", "belongs to a step with a require")
	case s.Require == "":
		return nil
	case s.Tool != "" || s.Value != "" || s.ForEach != "" || len(s.Inputs) > 0:
		return fault.At("require", "is a step of its own, with no tool, value, inputs or for_each")
	case len(s.Reason) > maxStepReason:
		return fault.At("reason", "is longer than the limit of %d bytes", maxStepReason)
	}
	program, err := rule.InWorkflow.Condition(s.Require)
	if err = cmp.Or(err, scope.check(program)); err != nil {
		return fault.At("require", "%v", err)
	}
	return nil
}

func (s *WorkflowStep) checkUndo(scope expressions) error {
	var faults fault.Fields
	switch {
	case s.Undo == nil:
	case s.Tool == "":
		faults.Add("", "belongs to a step that calls a tool")
	case s.Undo.Tool == "":
		faults.Add("tool", "is required")
	default:
		undo := s.UndoSource()
		undo.Name = "undo" // a fault of the name is the step's
		compiled, err := policy.CompileSource(undo, s.UndoScope())
		faults.Nest("", err)
		for _, e := range compiled.Expressions() {
			faults.Nest(e.Path, scope.check(e.Program))
		}
	}
	return faults.Err()
}

// agent is the step as the pipeline and the turn loop see it: an agent with just the step's tools.
func (s *WorkflowStep) agent(undoing bool) *AgentSpec {
	spec := &AgentSpec{Instructions: s.Prompt, Model: s.Model}
	switch {
	case undoing && s.Undo != nil:
		spec.Tools = []AttachmentSpec{{Name: s.Undo.Tool}}
	case s.Tool != "":
		spec.Tools = []AttachmentSpec{{Name: s.Tool}}
	case s.Toolbox != nil:
		spec.Tools, spec.Selection = s.Toolbox.Tools, s.Toolbox.Selection
	}
	return spec
}

func (w *Workflow) references() (references []meta.Reference) {
	for i := range w.Steps {
		step, path := &w.Steps[i], fault.Index("steps", i)
		references = append(references, required(Tools, path+".tool", &step.Tool))
		if step.Undo != nil {
			references = append(references, required(Tools, path+".undo.tool", &step.Undo.Tool))
		}
		if step.Model != nil {
			references = append(references, required(Providers, path+".model.provider", &step.Model.Provider))
		}
		if step.Toolbox != nil {
			references = append(references, required(Providers, path+".toolbox.selection.provider", &step.Toolbox.Selection.Provider))
		}
	}
	return references
}

// Secrets implements [meta.Spec].
func (w *Workflow) Secrets() (secrets []meta.Secret) {
	for i := range w.Steps {
		step := &w.Steps[i]
		if step.Undo != nil {
			secrets = append(secrets, new(step.UndoSource()).Secrets("undo")...)
		}
		if secrets = append(secrets, step.Secrets("steps")...); step.Toolbox != nil {
			secrets = append(secrets, attachmentSecrets("steps["+step.Name+"].toolbox.tools", step.Toolbox.Tools)...)
		}
	}
	return secrets
}
