package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/schema"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// reach lists the tools that a workflow can call, those of the workflows inside it included.
func (s *Snapshot) reach(workflow *Entry) (tools []*Entry) {
	seen := map[*Entry]bool{}
	for queue := []*Entry{workflow}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == nil {
			continue
		}
		references := referencesOf(queue[0].Spec)
		for _, list := range attachmentsOf(queue[0].Spec) {
			for _, entry := range s.spread(*list.specs) {
				references = append(references, required(Tools, list.path, &entry.Name))
			}
		}
		for _, r := range references {
			if inner := s.Lookup(Tools, *r.Name); Kind(r.Kind) == Tools && inner != nil && !seen[inner] {
				seen[inner], tools = true, append(tools, inner)
				if nested := inner.Spec.(*tool.Definition).Workflow; nested != nil {
					queue = append(queue, s.Lookup(Workflows, nested.Name))
				}
			}
		}
	}
	return tools
}

type directKey meta.Ref

// WorkflowTool stands for a workflow that is run by itself. It has the controls of every tool that runs the workflow.
func (s *Snapshot) WorkflowTool(ref meta.Ref) (*Tool, error) {
	return derive(s, directKey(ref), func() (*Tool, error) {
		entry := s.ByRef(Workflows, ref)
		if entry == nil {
			return nil, errWorkflowGone
		}
		bare := &tool.Definition{Meta: *entry.Spec.Metadata(), Type: tool.TypeWorkflow, Workflow: &tool.WorkflowSource{Name: entry.Name()}}
		direct, err := s.catalog.compile(s.Organisation, bare, s.sourceOf(bare))
		if err != nil {
			return nil, err
		}
		direct.ID, direct.Ref = entry.ID, entry.Ref
		for _, other := range s.List(Tools) {
			if other.source.workflow == entry {
				direct.takeControls(other.Tool())
			}
		}
		return direct, nil
	})
}

var errWorkflowGone = fault.NotFound.New("the workflow has been deleted")

func (t *Tool) takeControls(from *Tool) {
	if t.Unusable = cmp.Or(t.Unusable, from.Unusable); t.Unusable != "" {
		return
	}
	own := *from.Policies[0]
	if own.Subject = from.ID; len(t.Policies) == 1 {
		t.Toolbox, t.Controls.Timeout, t.Controls.ApprovalTimeout = from.Toolbox, from.Controls.Timeout, from.Controls.ApprovalTimeout
	}
	t.Policies, t.Shapings, t.Labels = append(t.Policies, &own), append(t.Shapings, from.Shapings...), slices.Concat(t.Labels, from.Labels)
	t.Safety, t.Controls.Cost = t.Safety.AtLeast(from.Safety), max(t.Controls.Cost, from.Controls.Cost)
	t.Scrubber = cmp.Or(t.Scrubber, from.Scrubber)
}

// edition returns a workflow as it was at a version, or as it is for version 0.
func (s *Snapshot) edition(e tool.Edition) (*Workflow, error) {
	entry := s.ByRef(Workflows, e.Workflow)
	if entry == nil {
		return nil, errWorkflowGone
	}
	if e.Version == 0 || e.Version == entry.Spec.Metadata().Version {
		return entry.Spec.(*Workflow), nil
	}
	return derive(s, e, func() (*Workflow, error) {
		spec, _, err := s.version(entry, e.Version)
		if err != nil {
			return nil, err
		}
		fillSecrets(spec, secretsOf(entry.Spec))
		return spec.(*Workflow), nil
	})
}

// Edition is the version of the workflow that the tool runs, if it runs one.
func (a *Attachment) Edition() tool.Edition {
	if a.Workflow == nil {
		return tool.Edition{}
	}
	return a.Workflow.Edition
}

// AtEdition returns a workflow's tool with its present controls, and the steps that a run began with.
func (s *Snapshot) AtEdition(a *Attachment, e tool.Edition) (*Attachment, error) {
	if e.Workflow == "" || a.Workflow == nil || a.Unusable != "" || a.Edition() == e {
		return a, nil
	}
	workflow, err := s.edition(e)
	if err != nil {
		return nil, err
	}
	pinned, t, definition := *a, *a.Tool, *a.Definition
	runs(&definition, e.Workflow, workflow)
	pinned.Tool, t.Definition = &t, &definition
	if t.Executor, err = s.catalog.compilers[definition.Type](s.Organisation, &definition); err == nil {
		t.Input, err = schema.ForInput(nil, workflow.InputSchema)
	}
	return &pinned, err
}

// maxDepth bounds workflows inside workflows, whatever leads from one to the next.
const maxDepth = 32

func (s *Snapshot) step(frame tool.Frame) (*AgentSpec, error) {
	workflow, err := s.edition(frame.Edition)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(workflow.Steps, func(step WorkflowStep) bool { return step.Name == frame.Step })
	if i < 0 {
		return nil, fault.NotFound.New("the workflow %q no longer has a step named %q", workflow.Name, frame.Step)
	}
	spec := workflow.Steps[i].agent(frame.Undo)
	spec.Name = workflow.Name + "." + frame.Step
	return spec, nil
}

// stepAgent returns the tools of one step. All that the calling agent says of a tool holds there too.
func (s *Snapshot) stepAgent(caller *tool.Caller) (*Agent, error) {
	if len(caller.Outer) >= maxDepth {
		return nil, tool.StepLimit.Errorf("workflows are nested deeper than the limit of %d", maxDepth)
	}
	spec, err := s.step(caller.Frame)
	if err != nil {
		return nil, err
	}
	agent := &Agent{AgentSpec: spec, ID: s.ByRef(Workflows, caller.Workflow).ID, entries: spec.Tools}
	for _, frame := range slices.Backward(caller.Outer) {
		outer, err := s.step(frame)
		if err != nil {
			return nil, err
		}
		agent.around = append(agent.around, outer.Tools)
	}
	if caller.Agent != "" {
		outer, err := s.agent(caller.Agent, caller.App)
		if err != nil {
			return nil, err
		}
		agent.ID, agent.around = outer.ID, append(agent.around, outer.entries)
		spec.Budgets, spec.Rules, spec.AfterUntrusted = outer.Budgets, outer.Rules, outer.AfterUntrusted
	}
	return s.join(agent), nil
}

// size counts a workflow's steps with those of the workflows that they call, up to just past the limit.
func (s *Snapshot) size(workflow *Entry, known map[*Entry]int) int {
	if _, counted := known[workflow]; counted || workflow == nil {
		return known[workflow]
	}
	known[workflow] = 0
	size := 0
	for _, step := range workflow.Spec.(*Workflow).Steps {
		if size++; s.Lookup(Tools, step.Tool) != nil {
			size += s.size(s.Lookup(Tools, step.Tool).source.workflow, known)
		}
	}
	known[workflow] = min(size, tool.MaxSteps+1)
	return known[workflow]
}

// checkSize lets a stored workflow that is too large stand, as its runs stop at the limit.
func (d *Draft) checkSize(entry *Entry) error {
	if d.next.size(entry, map[*Entry]int{}) > tool.MaxSteps &&
		d.base.size(d.base.ByRef(Workflows, entry.Ref), map[*Entry]int{}) <= tool.MaxSteps {
		return fault.At("steps", "are more than the limit of %d, with those of the workflows inside", tool.MaxSteps)
	}
	return nil
}

// checkWorkflow refuses a cycle, and inputs that a step's tool does not take.
func (s *Snapshot) checkWorkflow(entry *Entry) error {
	for _, inner := range s.reach(entry) {
		if nested := inner.Spec.(*tool.Definition).Workflow; nested != nil && nested.Name == entry.Name() {
			return fault.At("steps", "form a cycle: they lead to the tool %q, which runs this workflow", inner.Name())
		}
	}
	var faults fault.Fields
	for i, step := range entry.Spec.(*Workflow).Steps {
		if called := s.Lookup(Tools, step.Tool); called != nil {
			faults.Nest(fault.Index("steps", i)+".inputs", called.Tool().checkMapped(step.Inputs))
		}
		if step.Undo != nil && s.Lookup(Tools, step.Undo.Tool) != nil {
			faults.Nest(fault.Index("steps", i)+".undo.inputs", s.Lookup(Tools, step.Undo.Tool).Tool().checkMapped(step.Undo.Inputs))
		}
	}
	return faults.Err()
}

func (t *Tool) checkMapped(inputs map[string]tool.Scalar) error {
	if t.Unusable != "" {
		return nil
	}
	for _, name := range keys(inputs) {
		if !t.Takes(name) {
			return fmt.Errorf("%s has no input %q%s", t.Name, name, fault.Suggest(name, keys(t.shape().Properties)))
		}
	}
	if missing := slices.DeleteFunc(t.shape().Required, func(name string) bool { return inputs[name] != "" }); len(missing) > 0 {
		return fmt.Errorf("%s also needs %s", t.Name, strings.Join(missing, ", "))
	}
	return nil
}
