package graphql

import (
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// A selection has an object's own values, and a few of each object that it has one of. It follows no further list, as
// each would multiply the reply.
const (
	ownValues   = 25
	innerValues = 4
	innerDepth  = 1
	maxObjects  = 6
	maxMembers  = 6
)

// naming are the fields that say most of an object.
var naming = []string{"id", "name", "title", "login", "key", "number", "message", "code", "status", "state", "url", "field"}

// wrapping are the fields that only stand around the objects that were asked for, or say why there are none.
var wrapping = []string{"nodes", "edges", "node", "items", "results", "pageInfo", "userErrors", "errors"}

func (s *schema) isValue(t *ast.Type) bool {
	definition := s.types[t.Name()]
	return definition == nil || definition.Kind == ast.Scalar || definition.Kind == ast.Enum
}

// selection is empty for a type that is itself a value.
func (s *schema) selection(t *ast.Type, depth, wraps int) string {
	if s.isValue(t) {
		return ""
	}
	definition := s.types[t.Name()]
	values, objects := s.fieldsOf(definition)
	most := ownValues
	if depth > 0 {
		most = innerValues
	}
	var parts []string
	for _, field := range values[:min(len(values), most)] {
		parts = append(parts, field.Name)
	}
	if definition.Kind == ast.Union {
		parts = s.members(definition)
	}
	for i, field := range objects {
		switch {
		case slices.Contains(wrapping, field.Name) && wraps < 3 && depth <= innerDepth:
			parts = append(parts, field.Name+s.selection(field.Type, depth, wraps+1))
		case depth < innerDepth && i < maxObjects && field.Type.Elem == nil:
			parts = append(parts, field.Name+s.selection(field.Type, depth+1, 3))
		}
	}
	if len(parts) == 0 || definition.Kind != ast.Object {
		parts = slices.Insert(parts, 0, "__typename")
	}
	return " { " + strings.Join(parts, " ") + " }"
}

// payload is the selection of a mutation, whose result stands around what it changed.
func (s *schema) payload(t *ast.Type) string {
	if !strings.HasSuffix(t.Name(), "Payload") {
		return s.selection(t, 0, 0)
	}
	return s.selection(t, 0, 2)
}

// fieldsOf lists the fields that can be selected without arguments, the telling ones first.
func (s *schema) fieldsOf(definition *ast.Definition) (values, objects ast.FieldList) {
	for _, field := range definition.Fields {
		switch {
		case deprecated(field), slices.ContainsFunc(field.Arguments, required), values.ForName(field.Name) != nil, !name.MatchString(field.Name):
		case field.Name == "edges" && definition.Fields.ForName("nodes") != nil:
		case s.isValue(field.Type):
			values = append(values, field)
		case len(field.Arguments) == 0:
			objects = append(objects, field)
		}
	}
	slices.SortStableFunc(values, func(a, b *ast.FieldDefinition) int {
		return int(uint8(slices.Index(naming, a.Name))) - int(uint8(slices.Index(naming, b.Name)))
	})
	return values, objects
}

// members selects from a union. Two members cannot have a field of one name and different types.
func (s *schema) members(union *ast.Definition) (parts []string) {
	types := map[string]string{}
	for _, member := range union.Types[:min(len(union.Types), maxMembers)] {
		if s.types[member] == nil || !name.MatchString(member) {
			continue
		}
		var names []string
		values, _ := s.fieldsOf(s.types[member])
		for _, field := range values {
			if known, taken := types[field.Name]; len(names) < 2*innerValues && (!taken || known == field.Type.String()) {
				names, types[field.Name] = append(names, field.Name), field.Type.String()
			}
		}
		if len(names) > 0 {
			parts = append(parts, "... on "+member+" { "+strings.Join(names, " ")+" }")
		}
	}
	return parts
}
