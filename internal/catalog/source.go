package catalog

import (
	"cmp"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// source is what a tool is compiled from besides its own definition. When it changes, the tool is compiled again.
type source struct {
	server, workflow, knowledge, embedder *Entry
	// floor is the safety level of the workflow's riskiest step, and assumed is true if a step's was not chosen.
	floor   tool.Safety
	assumed bool
}

func (s *Snapshot) sourceOf(definition *tool.Definition) source {
	from := source{server: s.serverOf(definition)}
	if definition.Retriever != nil {
		if from.knowledge = s.Lookup(KnowledgeBases, definition.Retriever.KnowledgeBase); from.knowledge != nil {
			from.embedder = s.EmbedderOf(from.knowledge.Spec.(*KnowledgeBase))
		}
	}
	if definition.Workflow != nil {
		from.workflow = s.Lookup(Workflows, definition.Workflow.Name)
		for _, inner := range s.reach(from.workflow) {
			step := inner.Spec.(*tool.Definition)
			from.floor, from.assumed = from.floor.AtLeast(step.Safety), from.assumed || step.SafetyAssumed
		}
	}
	return from
}

// resolve returns a tool as it is called, with what it takes from its MCP server, its knowledge base or its workflow.
func (from source) resolve(definition *tool.Definition) (*tool.Definition, error) {
	resolved := *definition
	switch {
	case from.knowledge != nil:
		retriever := *definition.Retriever
		if resolved.Retriever, retriever.BaseID = &retriever, from.knowledge.ID; from.embedder != nil {
			retriever.Embedder = from.embedder.Spec
		}
		return &resolved, nil
	case definition.Workflow == nil:
		return resolve(definition, from.server)
	case from.workflow == nil:
		return nil, fault.At("workflow.name", "there is no workflow named %.100q", definition.Workflow.Name)
	}
	workflow := from.workflow.Spec.(*Workflow)
	runs(&resolved, from.workflow.Ref, workflow)
	resolved.Description = cmp.Or(resolved.Description, workflow.Description)
	// A risky step asks for its own approval, with its real arguments, so the level that it lends asks for none.
	resolved.Controls.Approval, resolved.Safety = definition.Approver(), definition.Safety.AtLeast(from.floor)
	resolved.SafetyAssumed = from.assumed && definition.Safety.IsRead()
	resolved.Controls.Timeout = cmp.Or(resolved.Controls.Timeout, meta.Duration(tool.WorkflowTimeout))
	return &resolved, nil
}

func runs(definition *tool.Definition, ref meta.Ref, workflow *Workflow) {
	definition.InputSchema = workflow.InputSchema
	definition.Workflow = &tool.WorkflowSource{
		Name: workflow.Name, Resolved: workflow, Edition: tool.Edition{Workflow: ref, Version: workflow.Version},
	}
}
