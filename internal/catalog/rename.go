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
			step, subject := &spec.Steps[i], workflowSubject+spec.Name
			r.sources(subject, &step.Source)
			if step.Require = r(subject, step.Require); step.Undo != nil {
				r.sources(subject, new(step.UndoSource()))
			}
		}
		spec.Output = r(workflowSubject+spec.Name, spec.Output)
	}
	for _, list := range attachmentsOf(spec) {
		for i, attachment := range *list.specs {
			(*list.specs)[i].When = r(attachment.Name, attachment.When)
			r.controls(attachment.Name, attachment.Controls)
		}
	}
}

// workflowSubject marks a workflow's own expressions, where `tool` is the workflow.
const workflowSubject = "workflow "

var nameVariables = map[Kind][]string{
	Agents: rule.AgentName, Tools: rule.ToolName, Workflows: rule.ToolName, Toolboxes: rule.ToolboxName, Groups: {groupsClaim},
}

// followRename keeps each of an object's expressions meaning what it meant before another object, now named renamed, went
// from one name to another.
func followRename(spec meta.Spec, kind Kind, renamed, from, to string) (changed bool, refusal error) {
	if test, ok := spec.(*Test); ok && kind == Tools {
		return test.renameCounted(from, to), nil
	}
	variables := nameVariables[kind]
	rewrite(func(subject, source string) string {
		next := source
		if kind == Tools && strings.Contains(source, "calls") {
			next = rule.RenameCounted(source, from, to)
		}
		ofAnother := kind == Tools && subject != "" && subject != renamed || kind == Workflows && subject != workflowSubject+renamed
		var err error
		if kind == Groups {
			next, err = renameGroup(source, from, to)
		} else if !ofAnother && strings.Contains(source, strings.TrimSuffix(variables[0], ".toolbox")) {
			next, err = rule.Rename(next, variables, from, to)
		}
		changed, refusal = changed || next != source, cmp.Or(refusal, err)
		return next
	}).all(spec)
	return changed, refusal
}

var mayHoldName = regexp.MustCompile(`"(when|sum|require|error_when|for_each|value|inputs|output|calls)":`)

// renameInExpressions has every object follow a rename, or refuses it.
func (d *Draft) renameInExpressions(renamed *Entry, from string) error {
	if nameVariables[renamed.Kind] == nil {
		return nil
	}
	for _, kind := range []Kind{Tools, Workflows, Agents, Apps, Tests} {
		for _, entry := range d.next.List(kind) {
			if !mayHoldName.Match(entry.Public) {
				continue
			}
			spec := entry.withSecrets()
			changed, err := followRename(spec, renamed.Kind, renamed.Name(), from, renamed.Name())
			if changed && err == nil {
				err = d.follow(entry, spec)
			}
			if err != nil {
				return fault.Conflict.New("the %s %q cannot follow this rename: %v", kind.Singular(), entry.Name(), err)
			}
		}
	}
	return nil
}

// Restore makes an earlier version of an object its newest. It keeps its name and its secrets, and follows the renames since.
func (d *Draft) Restore(entry *Entry, version int) error {
	spec, changeID, err := d.base.version(entry, version)
	if err != nil {
		return err
	}
	renames, err := d.catalog.store.RenamesSince(d.base.Organisation, changeID)
	if err != nil {
		return err
	}
	spec.Metadata().Name = entry.Name()
	for _, r := range renames {
		if kind := Kind(r.Kind); nameVariables[kind] != nil {
			if _, err := followRename(spec, kind, d.base.NameOf(kind, r.Ref, r.To), r.From, r.To); err != nil {
				return fault.Conflict.New("version %d cannot follow the rename of the %s %q: %v", version, kind.Singular(), r.From, err)
			}
		}
	}
	return d.Put(entry.Kind, spec)
}
