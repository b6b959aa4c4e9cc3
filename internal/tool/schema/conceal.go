package schema

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Conceal masks the arguments that the schema or their names mark as secret. It returns the same map
// when there are none, and never changes it.
func (s *Schema) Conceal(arguments jsonvalue.Object) jsonvalue.Object {
	var described parts
	if s.hides {
		described = s.top
	}
	concealed, _ := conceal(described, arguments)
	object, _ := concealed.(jsonvalue.Object)
	return object
}

func conceal(described parts, value jsonvalue.Value) (jsonvalue.Value, bool) {
	return edit(value, func(at step, child jsonvalue.Value) (jsonvalue.Value, bool) {
		var inner parts
		if len(described) > 0 {
			inner = expand(described.below(at), possibly)
		}
		// A flag such as reset_password is no secret, and whoever approves the call must see it.
		named := child != nil && !is[bool](child) && (redact.NamesCredential(at.key) || redact.NamesConnection(at.key))
		if named || slices.ContainsFunc(inner, marksSecret) {
			return tool.Mask, true
		}
		return conceal(inner, child)
	})
}

func marksSecret(part *jsonschema.Schema) bool {
	return part.WriteOnly || part.Format != nil && part.Format.Name == passwordFormat
}
