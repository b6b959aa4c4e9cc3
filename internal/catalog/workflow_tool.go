package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// source is what a tool is compiled from besides its own definition. When it changes, the tool is compiled again.
type source struct {
	server, workflow *Entry
	// floor is the safety level of the workflow's riskiest step.
	floor tool.Safety
}

func (s *Snapshot) sourceOf(definition *tool.Definition) source {
	if definition.Workflow == nil {
		return source{server: s.serverOf(definition)}
	}
	from := source{workflow: s.Lookup(Workflows, definition.Workflow.Name), floor: tool.SafeRead}
	for _, inner := range s.reach(from.workflow) {
		from.floor = from.floor.AtLeast(inner.Spec.(*tool.Definition).Safety)
	}
	return from
}

// reach lists the tools that a workflow can call, those of the workflows inside it included.
func (s *Snapshot) reach(workflow *Entry) (tools []*Entry) {
	seen := map[*Entry]bool{}
	for queue := []*Entry{workflow}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == nil {
			continue
		}
		for _, r := range referencesOf(queue[0].Spec) {
			if inner := s.Lookup(Tools, *r.name); r.kind == Tools && inner != nil && !seen[inner] {
				seen[inner], tools = true, append(tools, inner)
				if nested := inner.Spec.(*tool.Definition).Workflow; nested != nil {
					queue = append(queue, s.Lookup(Workflows, nested.Name))
				}
			}
		}
	}
	return tools
}

// resolve returns a tool as it is called, with what it takes from its MCP server or its workflow.
func (from source) resolve(definition *tool.Definition) (*tool.Definition, error) {
	if definition.Workflow == nil {
		return resolve(definition, from.server)
	}
	if from.workflow == nil {
		return nil, fault.At("workflow.name", "there is no workflow named %.100q", definition.Workflow.Name)
	}
	resolved, workflow := *definition, from.workflow.Spec.(*Workflow)
	resolved.Workflow = &tool.WorkflowSource{Name: workflow.Name, Resolved: workflow}
	resolved.Description, resolved.InputSchema = cmp.Or(resolved.Description, workflow.Description), workflow.InputSchema
	// A risky step asks for its own approval, with its real arguments, so the level that it lends asks for none.
	resolved.Controls.Approval, resolved.Safety = definition.Approver(), definition.Safety.AtLeast(from.floor)
	resolved.Controls.Timeout = cmp.Or(resolved.Controls.Timeout, meta.Duration(tool.WorkflowTimeout))
	return &resolved, nil
}

// WorkflowTool stands for a workflow that is run by itself. It is nil if there is no such workflow.
func (c *Catalog) WorkflowTool(snapshot *Snapshot, name string) (*Tool, error) {
	entry := snapshot.Lookup(Workflows, name)
	if entry == nil {
		return nil, nil
	}
	definition := &tool.Definition{Meta: *entry.Spec.Metadata(), Type: tool.TypeWorkflow, Safety: tool.SafeRead, Workflow: &tool.WorkflowSource{Name: name}}
	compiled, err := c.compile(snapshot.Organisation, definition, snapshot.sourceOf(definition))
	if err == nil {
		compiled.ID = entry.ID
	}
	return compiled, err
}

// stepAgent returns the tools of one step. Limits and budgets count towards the agent that called the workflow.
func (s *Snapshot) stepAgent(caller *tool.Caller) (*Agent, error) {
	key := [3]string{caller.Agent, caller.Workflow, caller.Step}
	if agent, ok := s.agents.Load(key); ok {
		return agent.(*Agent), nil
	}
	entry, err := s.Find(Workflows, caller.Workflow)
	if err != nil {
		return nil, err
	}
	steps := entry.Spec.(*Workflow).Steps
	i := slices.IndexFunc(steps, func(step WorkflowStep) bool { return step.Name == caller.Step })
	if i < 0 {
		return nil, fault.NotFound.New("the workflow %q no longer has a step named %q", caller.Workflow, caller.Step)
	}
	spec, agentID := steps[i].agent(), entry.ID
	spec.Name = caller.Workflow + "." + caller.Step
	if caller.Agent != "" {
		outer, err := s.Find(Agents, caller.Agent)
		if err != nil {
			return nil, err
		}
		agentID, spec.Budgets = outer.ID, outer.Spec.(*AgentSpec).Budgets
	}
	agent, _ := s.agents.LoadOrStore(key, s.join(&Entry{ID: agentID, Spec: spec}, nil))
	return agent.(*Agent), nil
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

// Asks reports whether one of the agent's tools, or a step of one of its workflows, puts an event to the page.
func (a *Agent) Asks(event string) bool {
	asks := func(t *Tool) bool { return t.Event != nil && t.Event.Name == event }
	return slices.ContainsFunc(a.Attachments(), func(attached *Attachment) bool {
		if attached.Workflow == nil {
			return asks(attached.Tool)
		}
		steps := a.Snapshot.reach(a.Snapshot.Lookup(Workflows, attached.Workflow.Name))
		return slices.ContainsFunc(steps, func(inner *Entry) bool { return asks(inner.Tool()) })
	})
}
