package tool

import (
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Source says where a value comes from. It is a rule's fact, or a workflow's step.
type Source struct {
	Name    string            `json:"name" doc:"Later expressions read the value as facts.NAME, or in a workflow as steps.NAME."`
	When    string            `json:"when,omitzero" doc:"CEL; there is no value unless it holds."`
	ForEach string            `json:"for_each,omitzero" doc:"CEL for a list. The value is then a list too, and each element is read as item."`
	Inputs  map[string]Scalar `json:"inputs,omitempty" doc:"CEL for each of the tool's inputs, or for each value that a model step is shown."`
	Tool    string            `json:"tool,omitzero"`
	Value   Scalar            `json:"value,omitzero" doc:"In place of tool: CEL."`
}

// Secrets lists the credentials that are quoted among the inputs.
func (s *Source) Secrets(list string) (secrets []meta.Secret) {
	for name := range s.Inputs {
		secrets = append(secrets, meta.InExpression(list+"["+s.Name+"].inputs."+name, s.Inputs, name))
	}
	return secrets
}

// SourceSecrets lists the secrets of a list of facts.
func SourceSecrets(path string, sources []Source) (secrets []meta.Secret) {
	for i := range sources {
		secrets = append(secrets, sources[i].Secrets(path)...)
	}
	return secrets
}

// SourceReferences lists the tools that facts read.
func SourceReferences(path string, sources []Source) (references []meta.Reference) {
	for i := range sources {
		references = append(references, meta.Reference{Kind: "tools", Path: fault.Index(path, i) + ".tool", Name: &sources[i].Tool})
	}
	return references
}
