package catalog

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// rewrite changes an expression, in which `tool` can only be the tool named subject, or any if that is empty.
type rewrite func(subject, source string) string

func (r rewrite) sources(subject string, sources ...*tool.Source) {
	for _, s := range sources {
		s.When, s.ForEach, s.Value = r(subject, s.When), r(subject, s.ForEach), tool.Scalar(r(subject, string(s.Value)))
		for name, source := range s.Inputs {
			s.Inputs[name] = tool.Scalar(r(subject, string(source)))
		}
	}
}

func (r rewrite) controls(subject string, c Tightening) {
	for i := range c.Facts {
		r.sources(subject, &c.Facts[i])
	}
	for i := range c.Rules {
		c.Rules[i].When = r(subject, c.Rules[i].When)
	}
	for i := range c.Limits {
		c.Limits[i].Sum = r(subject, c.Limits[i].Sum)
	}
}

func (r rewrite) all(spec meta.Spec) {
	switch spec := spec.(type) {
	case *tool.Definition:
		r.controls(spec.Name, Tightening{Facts: spec.Controls.Facts, Rules: spec.Controls.Rules, Limits: spec.Controls.Limits})
		spec.Output.Require, spec.Output.ErrorWhen = r(spec.Name, spec.Output.Require), r(spec.Name, spec.Output.ErrorWhen)
	case *AgentSpec:
		r.controls("", Tightening{Rules: spec.Rules})
	case *Workflow:
		for i := range spec.Steps {
			r.sources(workflowSubject+spec.Name, &spec.Steps[i].Source)
		}
		spec.Output = r(workflowSubject+spec.Name, spec.Output)
	}
	for _, list := range attachmentsOf(spec) {
		for _, attachment := range *list.specs {
			r.controls(attachment.Name, attachment.Controls)
		}
	}
}

// workflowSubject marks a workflow's own expressions, where `tool` is the workflow.
const workflowSubject = "workflow "

var mayHoldName = regexp.MustCompile(`"(when|sum|require|error_when|for_each|value|inputs|output)":`)

// renameInExpressions keeps each rule meaning what it meant, or refuses the rename.
func (d *Draft) renameInExpressions(renamed *Entry, from string) error {
	to := renamed.Name()
	variables := map[Kind][]string{Agents: rule.AgentName, Tools: rule.ToolName, Workflows: rule.ToolName, Toolboxes: rule.ToolboxName}[renamed.Kind]
	if variables == nil {
		return nil
	}
	var (
		changed bool
		refusal error
	)
	rename := rewrite(func(subject, source string) string {
		next := source
		if renamed.Kind == Tools && strings.Contains(source, "calls") {
			next = rule.RenameCounted(source, from, to)
		}
		ofAnother := renamed.Kind == Tools && subject != "" && subject != to || renamed.Kind == Workflows && subject != workflowSubject+to
		if !ofAnother && strings.Contains(source, strings.TrimSuffix(variables[0], ".toolbox")) {
			var err error
			next, err = rule.Rename(next, variables, from, to)
			refusal = cmp.Or(refusal, err)
		}
		changed = changed || next != source
		return next
	})
	for _, kind := range []Kind{Tools, Workflows, Agents, Apps} {
		for _, entry := range d.next.List(kind) {
			if !mayHoldName.Match(entry.Public) {
				continue
			}
			spec := entry.withSecrets()
			changed = false
			if rename.all(spec); changed && refusal == nil {
				refusal = d.follow(entry, spec)
			}
			if refusal != nil {
				return fault.Conflict.New("the %s %q cannot follow this rename: %v", kind.Singular(), entry.Name(), refusal)
			}
		}
	}
	return nil
}
