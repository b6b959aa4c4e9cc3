package schema

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// composers are the keywords through which other parts can declare the root's properties.
var composers = []string{"$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "dependencies"}

// ForInput generates the schema of a tool's arguments from its placeholders, refined by the declared one.
func ForInput(inputs []tool.Input, declared jsonvalue.Raw) (*Schema, error) {
	document, err := parse(declared)
	if err != nil {
		return nil, err
	}
	if err := checkRoot(document); err != nil {
		return nil, err
	}
	root := membersOf(declared)
	root.remove("type")
	root = slices.Insert(root, 0, member{"type", jsonvalue.Raw(`"object"`)})

	var composed parts
	if slices.ContainsFunc(composers, func(keyword string) bool { return document[keyword] != nil }) {
		alone, err := compile(root.encode())
		if err != nil {
			return nil, err
		}
		composed = alone.top
	}
	addInputs(&root, inputs, composed)
	// Beside composed parts this keyword would refuse their properties too, so there Admit alone does the job.
	if composed == nil && document["additionalProperties"] == nil && document["unevaluatedProperties"] == nil {
		root.set("additionalProperties", jsonvalue.Raw("false"))
	}
	whole, err := compile(root.encode())
	if err != nil {
		return nil, err
	}
	for _, input := range inputs {
		if input.Presence == tool.Unlisted {
			whole.unlisted = append(whole.unlisted, input.Name)
		}
	}
	return whole, nil
}

// checkRoot checks the keywords that are rewritten before the compiler sees them.
func checkRoot(document jsonvalue.Object) error {
	var faults fault.Fields
	if value, given := document["type"]; given && value != "object" {
		faults.Add("type", `must be "object", as arguments have names; put other types under properties`)
	}
	if value, given := document["properties"]; given && !is[jsonvalue.Object](value) {
		faults.Add("properties", "must be an object with a schema for each input")
	}
	if value, given := document["required"]; given {
		names, isList := value.(jsonvalue.Array)
		if !isList || slices.ContainsFunc(names, func(name jsonvalue.Value) bool { return !is[string](name) }) {
			faults.Add("required", "must be a list of input names")
		}
	}
	for _, key := range sortedKeys(document) {
		if meant := misspelt(key, document[key]); meant != "" {
			faults.Add(key, "is not a JSON Schema keyword%s", meant)
		}
	}
	return faults.Err()
}

// misspelt catches the unknown keywords that would silently leave every input unchecked.
func misspelt(key string, value jsonvalue.Value) string {
	keywords := []string{
		"properties", "required", "additionalProperties", "patternProperties", "minProperties", "maxProperties", "unevaluatedProperties",
	}
	if slices.Contains(keywords, key) || strings.HasPrefix(key, "x-") {
		return ""
	}
	if meant := fault.Suggest(key, keywords); meant != "" {
		return meant
	}
	holders := []string{"$defs", "definitions", "items", "not", "if", "then", "else", "propertyNames", "default", "example", "const"}
	if inner, _ := value.(jsonvalue.Object); is[string](inner["type"]) && !slices.Contains(holders, key) {
		return "; inputs belong under properties"
	}
	return ""
}

func is[T any](value jsonvalue.Value) bool {
	_, ok := value.(T)
	return ok
}

func addInputs(root *members, inputs []tool.Input, composed parts) {
	properties := membersOf(root.get("properties"))
	required := listOf[string](root.get("required"))
	for _, input := range inputs {
		if input.Presence == tool.Unlisted {
			continue
		}
		property := properties.get(input.Name)
		listed := property != nil || len(composed.named(input.Name)) > 0
		if !listed {
			property = jsonvalue.Raw(`{"type":"string"}`)
		}
		if property != nil {
			properties.set(input.Name, describe(property, input.Description))
		}
		needed := input.Presence == tool.Mandatory || input.Presence == tool.Declared && !listed
		if needed && !slices.Contains(required, input.Name) {
			required = append(required, input.Name)
		}
	}
	for _, name := range required {
		if composed == nil && properties.get(name) == nil && root.get("patternProperties") == nil && root.get("additionalProperties") == nil {
			properties.set(name, jsonvalue.Raw("{}")) // Otherwise it would be both required and refused.
		}
	}
	root.set("properties", properties.encode())
	root.setRequired(required)
}

func describe(property jsonvalue.Raw, description string) jsonvalue.Raw {
	if description == "" || property[0] != '{' {
		return property
	}
	keywords := membersOf(property)
	if keywords.get("description") == nil {
		keywords.set("description", jsonvalue.Encode(description))
	}
	return keywords.encode()
}

func (m *members) setRequired(names []string) {
	if len(names) == 0 {
		m.remove("required")
	} else {
		m.set("required", jsonvalue.Encode(names))
	}
}

// Without is the schema that the model sees when these inputs are bound.
func (s *Schema) Without(bound jsonvalue.Object) jsonvalue.Raw {
	if len(bound) == 0 {
		return s.text
	}
	return stripper{bound: bound, whole: s.text, inlined: map[string]bool{"#": true}}.strip(s.text)
}

type stripper struct {
	bound   jsonvalue.Object
	whole   jsonvalue.Raw
	inlined map[string]bool
}

// strip takes the bound inputs out of a part that describes the root object.
func (s stripper) strip(part jsonvalue.Raw) jsonvalue.Raw {
	keywords := membersOf(part)
	if keywords == nil {
		return part
	}
	s.inline(&keywords)
	for i, keyword := range keywords {
		switch keyword.name {
		case "properties":
			keywords[i].value = slices.DeleteFunc(membersOf(keyword.value), func(m member) bool { return s.isBound(m.name) }).encode()
		case "then", "else":
			keywords[i].value = s.strip(keyword.value)
		case "allOf", "anyOf", "oneOf":
			branches := listOf[jsontext.Value](keyword.value)
			for j, branch := range branches {
				branches[j] = jsontext.Value(s.strip(jsonvalue.Raw(branch)))
			}
			keywords[i].value = jsonvalue.Encode(branches)
		}
	}
	keywords.setRequired(slices.DeleteFunc(listOf[string](keywords.get("required")), s.isBound))
	return keywords.encode()
}

// inline replaces a reference by a copy of its target, which nested values may still need whole.
func (s stripper) inline(keywords *members) {
	var reference string
	if jsonvalue.Load(keywords.get("$ref"), &reference) != nil || s.inlined[reference] || !strings.HasPrefix(reference, "#/") {
		return
	}
	s.inlined[reference] = true
	target := s.whole
	for name := range jsontext.Pointer(reference[1:]).Tokens() {
		target = membersOf(target).get(name)
	}
	if target != nil {
		keywords.remove("$ref")
		keywords.set("allOf", jsonvalue.Encode(append(listOf[jsontext.Value](keywords.get("allOf")), jsontext.Value(target))))
	}
}

func (s stripper) isBound(name string) bool {
	_, bound := s.bound[name]
	return bound
}
