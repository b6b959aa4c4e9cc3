package schema

import (
	"fmt"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/keyname"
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
		named := child != nil && !is[bool](child) && (keyname.IsCredential(at.key) || keyname.IsConnection(at.key))
		if named || slices.ContainsFunc(inner, marksSecret) {
			return tool.Mask, true
		}
		return conceal(inner, child)
	})
}

func marksSecret(part *jsonschema.Schema) bool {
	return part.WriteOnly || part.Format != nil && part.Format.Name == passwordFormat
}

// Secrets lists the values that Conceal masks and that grant access, which an upstream may echo.
func (s *Schema) Secrets(arguments jsonvalue.Object) []string {
	return masked(nil, arguments, s.Conceal(arguments))
}

func masked(secrets []string, value, shown jsonvalue.Value) []string {
	switch v := value.(type) {
	case jsonvalue.Object:
		members, _ := shown.(jsonvalue.Object)
		for name, member := range v {
			if members == nil {
				secrets = masked(secrets, member, shown)
			} else if !keyname.IsConnection(name) {
				secrets = masked(secrets, member, members[name])
			}
		}
	case jsonvalue.Array:
		items, _ := shown.(jsonvalue.Array)
		for i, item := range v {
			if items == nil {
				secrets = masked(secrets, item, shown)
			} else {
				secrets = masked(secrets, item, items[i])
			}
		}
	case string, jsonvalue.Number:
		if shown == tool.Mask {
			secrets = append(secrets, fmt.Sprint(v))
		}
	}
	return secrets
}
