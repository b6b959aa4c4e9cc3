package catalog

import (
	"fmt"
	"regexp"
	"slices"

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

// WorkflowStep calls one tool, or has a model work with a toolbox node.
type WorkflowStep struct {
	Name    string                 `json:"name" doc:"Later steps read its result as steps.NAME."`
	When    string                 `json:"when,omitzero" doc:"CEL; the step is skipped unless it holds."`
	Inputs  map[string]tool.Scalar `json:"inputs,omitempty" doc:"CEL for each of the tool's inputs, or for each value that the model is shown."`
	Tool    string                 `json:"tool,omitzero"`
	Prompt  string                 `json:"prompt,omitzero" doc:"In place of tool: the instructions of a model step."`
	Model   *Model                 `json:"model,omitzero"`
	Toolbox *ToolboxNode           `json:"toolbox,omitzero"`
}

// ToolboxNode is where a model step's tools are bound.
type ToolboxNode struct {
	Tools     []AttachmentSpec `json:"tools,omitempty" doc:"As an agent's."`
	Selection Selection        `json:"selection,omitzero"`
}

const maxWorkflowSteps = 100

var stepName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)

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
		faults.Nest("output", scope.check(rule.Mapping, w.Output))
	}
	return faults.Err()
}

// expressions is what a step's expressions can read.
type expressions struct {
	workflow *Tool
	earlier  []string
}

func (e expressions) check(compile func(string) (*rule.Program, error), source string) error {
	program, err := compile(source)
	if err != nil {
		return err
	}
	for _, name := range program.Steps() {
		if !slices.Contains(e.earlier, name) {
			return fmt.Errorf("no earlier step is named %q%s", name, fault.Suggest(name, e.earlier))
		}
	}
	for _, name := range program.Arguments() {
		if !e.workflow.Takes(name) {
			return fmt.Errorf("the workflow's input_schema has no property %q%s", name, fault.Suggest(name, keys(e.workflow.shape().Properties)))
		}
	}
	return nil
}

func (s *WorkflowStep) check(scope expressions) error {
	var faults fault.Fields
	switch {
	case !stepName.MatchString(s.Name):
		faults.Add("name", "must be 1 to 64 letters, digits or _, and start with a letter or _")
	case slices.Contains(scope.earlier, s.Name):
		faults.Add("name", "an earlier step is named %q", s.Name)
	}
	if s.When != "" {
		faults.Nest("when", scope.check(rule.StepCondition, s.When))
	}
	for _, name := range keys(s.Inputs) {
		faults.Nest("inputs."+name, scope.check(rule.Mapping, string(s.Inputs[name])))
	}
	switch {
	case (s.Tool == "") == (s.Prompt == ""):
		faults.Add("", "needs either a tool or a prompt")
	case s.Tool != "" && (s.Model != nil || s.Toolbox != nil):
		faults.Add("", "calls a tool, so it takes no model and no toolbox")
	case s.Tool != "":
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

// agent is the step as the pipeline and the turn loop see it: an agent with just the step's tools.
func (s *WorkflowStep) agent() *AgentSpec {
	spec := &AgentSpec{Instructions: s.Prompt, Model: s.Model}
	if s.Tool != "" {
		spec.Tools = []AttachmentSpec{{Name: s.Tool}}
	} else if s.Toolbox != nil {
		spec.Tools, spec.Selection = s.Toolbox.Tools, s.Toolbox.Selection
	}
	return spec
}

func (w *Workflow) references() (references []reference) {
	for i := range w.Steps {
		step, path := &w.Steps[i], fault.Index("steps", i)
		references = append(references, reference{Tools, path + ".tool", &step.Tool, false})
		if step.Model != nil {
			references = append(references, reference{Providers, path + ".model.provider", &step.Model.Provider, false})
		}
		if step.Toolbox != nil {
			references = append(references, reference{Providers, path + ".toolbox.selection.provider", &step.Toolbox.Selection.Provider, false})
		}
	}
	return references
}
