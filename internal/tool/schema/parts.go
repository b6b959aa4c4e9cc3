package schema

import (
	"cmp"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// parts are compiled schemas that describe one value.
type parts []*jsonschema.Schema

// always lists the parts that a value must also fit whenever it fits this one.
func always(part *jsonschema.Schema) parts {
	next := append(parts{part.Ref, part.RecursiveRef}, part.AllOf...)
	if part.DynamicRef != nil {
		next = append(next, part.DynamicRef.Ref)
	}
	return next
}

// possibly adds the parts that apply to some values only.
func possibly(part *jsonschema.Schema) parts {
	next := slices.Concat(always(part), part.AnyOf, part.OneOf, parts{part.If, part.Then, part.Else})
	next = slices.AppendSeq(next, maps.Values(part.DependentSchemas))
	for _, dependency := range part.Dependencies {
		next = append(next, asPart(dependency))
	}
	return next
}

func asPart(keyword jsonvalue.Value) *jsonschema.Schema {
	part, _ := keyword.(*jsonschema.Schema)
	return part
}

// expand returns the given parts and all that they lead to, each once.
func expand(start parts, follow func(*jsonschema.Schema) parts) parts {
	var all parts
	seen := map[*jsonschema.Schema]bool{nil: true}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if part := queue[0]; !seen[part] {
			seen[part] = true
			all = append(all, part)
			queue = append(queue, follow(part)...)
		}
	}
	return all
}

// named returns the schemas that list a property by its name.
func (p parts) named(name string) parts {
	var found parts
	for _, part := range p {
		if property := part.Properties[name]; property != nil {
			found = append(found, property)
		}
	}
	return found
}

// below returns the schemas of an object's member or an array's item.
func (p parts) below(at step) parts {
	var found parts
	for _, part := range p {
		if at.inArray {
			found = append(found, itemOf(part, at.index))
		} else {
			found = append(found, memberOf(part, at.key)...)
		}
	}
	return slices.DeleteFunc(found, func(part *jsonschema.Schema) bool { return part == nil })
}

func memberOf(part *jsonschema.Schema, name string) parts {
	found := parts{part}.named(name)
	for pattern, property := range part.PatternProperties {
		if pattern.MatchString(name) {
			found = append(found, property)
		}
	}
	if len(found) > 0 {
		return found
	}
	return parts{asPart(part.AdditionalProperties), part.UnevaluatedProperties}
}

func itemOf(part *jsonschema.Schema, index int) *jsonschema.Schema {
	prefix := part.PrefixItems
	if tuple, ok := part.Items.([]*jsonschema.Schema); ok {
		prefix = tuple
	}
	if index < len(prefix) {
		return prefix[index]
	}
	return cmp.Or(part.Items2020, asPart(part.Items), asPart(part.AdditionalItems), part.UnevaluatedItems)
}

func (p parts) require(name string) bool {
	return slices.ContainsFunc(p, func(part *jsonschema.Schema) bool { return slices.Contains(part.Required, name) })
}

// allow reports whether any part names this property, matches it or welcomes unlisted ones.
func (p parts) allow(name string) bool {
	return slices.ContainsFunc(p, func(part *jsonschema.Schema) bool {
		return part.Properties[name] != nil || part.AdditionalProperties == true || slices.Contains(part.Required, name) ||
			slices.ContainsFunc(memberOf(part, name), func(property *jsonschema.Schema) bool {
				return property != nil && (property.Bool == nil || *property.Bool)
			})
	})
}

func (p parts) names() []string {
	var names []string
	for _, part := range p {
		names = slices.AppendSeq(names, maps.Keys(part.Properties))
	}
	return names
}

// maxSteps bounds the work of one check. Branches that refer to the same definition double it at each level.
const maxSteps = 2_000_000

// affordable walks the value as the validator would at worst, and gives up at maxSteps.
func affordable(root *jsonschema.Schema, value jsonvalue.Value) bool {
	steps := 0
	var visit func(part *jsonschema.Schema, value jsonvalue.Value, entered parts)
	visit = func(part *jsonschema.Schema, value jsonvalue.Value, entered parts) {
		if part == nil || steps > maxSteps {
			return
		}
		if steps += 1 + len(entered)/8; slices.Contains(entered, part) {
			return
		}
		entered = append(entered, part)
		for _, next := range append(possibly(part), part.Not) {
			visit(next, value, entered)
		}
		for at, child := range children(value) {
			steps++
			for _, next := range (parts{part}).below(at) {
				visit(next, child, nil)
			}
			if at.inArray {
				visit(part.Contains, child, nil)
			}
		}
	}
	visit(root, value, nil)
	return steps <= maxSteps
}
