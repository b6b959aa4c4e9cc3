package toolformat

import (
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func propertiesOf(s schema) jsonvalue.Object {
	if object(s["properties"]) == nil {
		s["properties"] = jsonvalue.Object{}
	}
	return object(s["properties"])
}

func hasType(s schema, name string) bool {
	return s["type"] == name || slices.Contains(list(s["type"]), jsonvalue.Value(name))
}

func allowsObject(s schema) bool { return s["type"] == nil || hasType(s, "object") }

func distinct(values jsonvalue.Array) jsonvalue.Array {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(values), func(value jsonvalue.Value) bool {
		key := string(jsonvalue.Encode(value))
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func anyOf(branches jsonvalue.Array) schema {
	switch branches = distinct(branches); len(branches) {
	case 0:
		return schema{}
	case 1:
		return object(branches[0])
	}
	return schema{"anyOf": branches}
}

// merge adds a schema that also applies. Where both have a keyword the first wins, which can only loosen.
func merge(into, from schema) {
	for _, keyword := range sortedKeys(from) {
		value := from[keyword]
		switch _, has := into[keyword]; {
		case !has:
			into[keyword] = value
		case keyword == "required":
			into[keyword] = distinct(slices.Concat(list(into[keyword]), list(value)))
		case keyword == "items":
			merge(object(into[keyword]), object(value))
		case keyword == "anyOf":
			if second := (schema{keyword: value}); flatten(second) {
				merge(into, second)
			}
		case keyword == "properties":
			for name, property := range object(value) {
				if known := object(propertiesOf(into)[name]); known != nil {
					merge(known, object(property))
				} else {
					propertiesOf(into)[name] = property
				}
			}
		}
	}
}

// offer adds, as optional, the properties that s lacks.
func offer(s schema, properties jsonvalue.Object) {
	for name, property := range properties {
		if len(object(propertiesOf(s)[name])) == 0 {
			propertiesOf(s)[name] = property
		}
	}
}

// flatten replaces a union of objects by one object with all their properties, and says in its
// description which go together. It reports false when no branch is an object.
func flatten(s schema) bool {
	if s["anyOf"] == nil {
		return true
	}
	var (
		variants   = map[string]jsonvalue.Array{}
		requiredBy = map[string]int{}
		sets       jsonvalue.Array
	)
	for _, value := range list(s["anyOf"]) {
		branch := object(value)
		if !allowsObject(branch) || !flatten(branch) {
			continue
		}
		for name, property := range object(branch["properties"]) {
			variants[name] = append(variants[name], property)
		}
		required := distinct(list(branch["required"]))
		for _, name := range required {
			requiredBy[text(name)]++
		}
		sets = append(sets, required)
	}
	if len(sets) == 0 {
		return false
	}
	delete(s, "anyOf")
	for name, properties := range variants {
		offer(s, jsonvalue.Object{name: anyOf(properties)})
	}
	var always jsonvalue.Array
	for _, name := range sortedKeys(requiredBy) {
		offer(s, jsonvalue.Object{name: schema{}})
		if requiredBy[name] == len(sets) {
			always = append(always, name)
		}
	}
	if always != nil {
		merge(s, schema{"required": always})
	}
	if len(always) < len(requiredBy) {
		note(s, "Give one of these sets of properties", distinct(sets))
	}
	return true
}

// note says in words what a keyword no longer does.
func note(s schema, label string, value jsonvalue.Value) {
	s["description"] = strings.TrimSpace(text(s["description"]) + " (" + label + ": " + string(jsonvalue.Encode(value)) + ")")
}
