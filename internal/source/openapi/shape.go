package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	maxParts = 2000
	// maxMerged bounds memory, as each schema that extends a large one has its own copy of the list of properties.
	maxMerged = 10_000_000
)

// shape is a schema with its references followed and its allOf merged, one level deep.
type shape struct {
	// parts are the schemas that it is made of. Of a keyword that several have, the first wins.
	parts []*node
	// label is the name under which the spec defines it.
	label      string
	types      []string
	nullable   bool
	properties []child
	required   map[string]bool
	items      *node
	// values are the only ones allowed, if the schema lists them.
	values []*node
	// choices are its anyOf and oneOf lists.
	choices []*node
}

func (h *shape) get(keyword string) *node {
	for _, part := range h.parts {
		if value := part.get(keyword); value != nil {
			return value
		}
	}
	return nil
}

func (h *shape) is(name string) bool { return len(h.types) == 1 && h.types[0] == name }

func (h *shape) isFile() bool {
	return h.get("format").spells("binary", "file") || h.get("type").
		spells("file") || h.get("contentMediaType").spells("application/octet-stream")
}

func (h *shape) description() string {
	return cmp.Or(h.get("description").String(), h.get("title").String())
}

// shapeOf gives the same shape for every plain reference to one schema, by which recursion is seen.
func (s *spec) shapeOf(n *node) (*shape, error) {
	label := ""
	for hops := 0; n.size() == 1 && n.get("$ref").is(text) && hops < maxHops; hops++ {
		reference := n.get("$ref")
		label = reference.text[strings.LastIndexByte(reference.text, '/')+1:]
		var err error
		if n, err = s.target(reference); err != nil {
			return nil, err
		}
	}
	if known := s.shapes[n]; known != nil {
		return known, nil
	}
	if s.merged > maxMerged {
		return nil, fmt.Errorf("the schemas have more than the limit of %d properties once merged; import a part", maxMerged)
	}
	h := &shape{label: label}
	if err := s.collect(h, n); err != nil {
		return nil, err
	}
	h.mergeProperties()
	h.readTypes()
	h.readValues()
	s.shapes[n], s.merged = h, s.merged+len(h.parts)+len(h.properties)+len(h.values)
	return h, nil
}

func (s *spec) collect(h *shape, start *node) error {
	seen := map[*node]bool{}
	var choices []*node
	for stack := []*node{start}; len(stack) > 0; {
		n := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !n.is(mapping) || seen[n] {
			continue
		}
		if seen[n], h.parts = true, append(h.parts, n); len(h.parts)+n.get("allOf").size() > maxParts {
			return fmt.Errorf("a schema is composed of more than the limit of %d parts", maxParts)
		}
		for _, part := range slices.Backward(n.get("allOf").items()) {
			stack = append(stack, part)
		}
		if reference := n.get("$ref"); reference.is(text) {
			target, err := s.target(reference)
			if err != nil {
				return err
			}
			stack = append(stack, target)
		}
		choices = append(choices, n.get("oneOf"), n.get("anyOf"))
	}
	// A parent often lists its children as choices. For one of those children the choice is made.
	isMade := func(branch *node) bool {
		target, _ := s.resolve(branch) // A broken branch is reported when it is written.
		return seen[target]
	}
	for _, choice := range choices {
		if choice.is(list) && choice.size() > 0 && !slices.ContainsFunc(choice.items(), isMade) {
			h.choices = append(h.choices, choice)
		}
	}
	return nil
}

func (h *shape) mergeProperties() {
	var positions map[string]int
	var items []*node
	require := func(name string) {
		if h.required == nil {
			h.required = map[string]bool{}
		}
		h.required[name] = true
	}
	add := func(name string, property *node) {
		if positions == nil {
			positions = map[string]int{}
		}
		if at, repeated := positions[name]; !repeated {
			positions[name], h.properties = len(h.properties), append(h.properties, child{name, property})
		} else if property != nil {
			h.properties[at].node = allOf(h.properties[at].node, property)
		}
	}
	for _, part := range h.parts {
		for name, property := range part.get("properties").members() {
			if add(name, property); property.get("required").isTrue() {
				require(name)
			}
		}
		if each := part.get("items"); each.is(mapping) {
			items = append(items, each)
		}
	}
	for _, part := range h.parts {
		if required := part.get("required"); required.is(list) {
			for _, name := range required.strings() {
				add(name, nil)
				require(name)
			}
		}
	}
	h.items = allOf(items...)
}

func allOf(schemas ...*node) *node {
	switch len(schemas) {
	case 0:
		return nil
	case 1:
		return schemas[0]
	}
	return mappingOf(child{"allOf", listOf(schemas...)})
}

var typeNames = map[string]string{
	"string": "string", "integer": "integer", "number": "number", "boolean": "boolean", "array": "array", "object": "object",
	"file": "string", "int": "integer", "long": "integer", "float": "number", "double": "number", "bool": "boolean",
}

func (h *shape) readTypes() {
	h.nullable = h.get("nullable").isTrue() || h.get("x-nullable").isTrue()
	declared := h.get("type")
	for _, each := range declared.items() {
		if name := typeNames[strings.ToLower(each.String())]; name != "" && !slices.Contains(h.types, name) {
			h.types = append(h.types, name)
		}
		h.nullable = h.nullable || each.is(null) || each.spells("null")
	}
	switch {
	case len(h.types) > 0:
	case declared.spells("null"):
		h.types, h.nullable = []string{"null"}, false
	case len(h.choices) > 0:
	case h.get("properties").size() > 0:
		h.types = []string{"object"}
	case h.items != nil:
		h.types = []string{"array"}
	}
	// Swagger specs often put the items' enum on the list.
	if enum := h.get("enum"); h.is("array") && enum.at("0").isScalar() {
		h.items = allOf(h.items, mappingOf(child{"enum", enum}))
	}
}

// writable lists the properties that a request may hold.
func (s *spec) writable(h *shape) ([]child, error) {
	var all []child
	for _, property := range h.properties {
		inner, err := s.shapeOf(property.node)
		if err != nil {
			return nil, err
		}
		if !inner.get("readOnly").isTrue() && !property.isFalse() {
			all = append(all, property)
		}
	}
	return all, nil
}
