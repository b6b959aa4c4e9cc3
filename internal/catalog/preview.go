package catalog

import (
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Preview compiles a tool as it would be saved, secrets aside, without saving it.
func (c *Catalog) Preview(organisation string, definition *tool.Definition) (*Tool, error) {
	if err := check(definition); err != nil {
		return nil, err
	}
	snapshot, err := c.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	stored := snapshot.Lookup(Tools, definition.Name)
	keepPin(definition, stored)
	assumeSafety(definition, stored)
	maskParameters(definition, stored)
	compiled, err := c.compile(organisation, definition, snapshot.sourceOf(definition))
	if err != nil {
		return nil, err
	}
	return compiled, snapshot.checkPolicy(definition.Name, compiled.Policies[0], nil)
}

// PreviewEntry returns a stored tool that [Agent.Try] joins to an unsaved entry, in place of the agent's own.
func (c *Catalog) PreviewEntry(organisation, name string, entry AttachmentSpec) (*Tool, error) {
	snapshot, err := c.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	stored, err := snapshot.Find(Tools, name)
	if err != nil {
		return nil, err
	}
	draft, controls := *stored.Tool(), entry.Controls
	entry.Name, draft.entry = name, &entry
	if err := tool.CheckGovernance(controls.Approval, controls.Rules, controls.Limits); err != nil {
		return nil, fault.Under("controls", err)
	}
	return &draft, snapshot.checkAttachment(stored, entry, nil)
}

// maskParameters gives each secret parameter that was left out a stand-in, since one with no value would be an input.
func maskParameters(definition *tool.Definition, stored *Entry) {
	var values map[string]string
	if stored != nil {
		values = secretsOf(stored.Spec)
	}
	meta.EachSecret(definition.Secrets(), func(secret meta.Secret) {
		if *secret.Value == "" && strings.HasSuffix(secret.Path, "].value") {
			*secret.Value = tool.Mask + strings.Join(meta.Placeholders(values[secret.Path]), "")
		}
	})
}
