package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// wrappers are the keys under which small models put the arguments once more.
var wrappers = []string{"arguments", "parameters", "properties", "input", "args"}

// Convert returns arguments in the types that the schema asks for, wherever it leaves no doubt, and says what it changed.
func (s *Schema) Convert(arguments jsonvalue.Object) (_ jsonvalue.Object, changes []string) {
	for _, key := range wrappers {
		if inner, wraps := arguments[key].(jsonvalue.Object); wraps && !s.top.allow(key) {
			inner = maps.Clone(inner)
			maps.Copy(inner, arguments) // what is bound stays
			delete(inner, key)
			arguments, changes = inner, append(changes, "the arguments were taken out of "+key)
		}
	}
	converted, _ := convert(parts{s.root}, arguments, "", &changes)
	slices.Sort(changes)
	return converted.(jsonvalue.Object), changes[:min(len(changes), maxMistakes)]
}

func convert(described parts, value jsonvalue.Value, path string, changes *[]string) (jsonvalue.Value, bool) {
	if len(described) == 0 {
		return value, false
	}
	certain, possible := expand(described, always), expand(described, possibly)
	value, how := possible.recast(value)
	if how != "" {
		*changes = append(*changes, path+" was "+how)
	}
	value, changed := edit(value, func(at step, child jsonvalue.Value) (jsonvalue.Value, bool) {
		inner, path := possible.below(at), fault.Join(path, at.String())
		if child == "" && !at.inArray && !certain.require(at.key) && refuser(certain.below(at), inner, child) != nil {
			*changes = append(*changes, path+" was empty, and is left out")
			return omitted{}, true
		}
		return convert(inner, child, path, changes)
	})
	return value, changed || how != ""
}

// take reports whether some part names a type, and whether any does at all.
func (p parts) take(names ...string) (taken, typed bool) {
	for _, part := range p {
		if part.Types != nil {
			typed, taken = true, taken || slices.ContainsFunc(part.Types.ToStrings(), func(name string) bool { return slices.Contains(names, name) })
		}
	}
	return taken, typed
}

func typesOf(value jsonvalue.Value) []string {
	switch value.(type) {
	case string:
		return []string{"string"}
	case bool:
		return []string{"boolean"}
	case jsonvalue.Number:
		return []string{"number", "integer"}
	case jsonvalue.Array:
		return []string{"array"}
	case jsonvalue.Object:
		return []string{"object"}
	}
	return []string{"null"}
}

func (p parts) takes(value jsonvalue.Value) bool {
	taken, _ := p.take(typesOf(value)...)
	return taken
}

// recast changes one value, and says how.
func (p parts) recast(value jsonvalue.Value) (jsonvalue.Value, string) {
	text, isText := value.(string)
	if taken, typed := p.take(typesOf(value)...); taken || !typed || value == nil {
		if choice := p.choice(text); isText && choice != "" {
			return choice, "given in another letter case"
		}
		return value, ""
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		text = strings.ToLower(text)
	}
	if parsed, err := jsonvalue.Parse([]byte(text)); isText && err == nil && parsed != nil && p.takes(parsed) {
		return parsed, "converted from text to " + typesOf(parsed)[0]
	}
	if number, ok := value.(jsonvalue.Number); ok && p.takes("") {
		return string(number), "converted from a number to text"
	}
	// Text with a separator or a bracket may be meant as several items.
	if p.takes(jsonvalue.Array{}) && !strings.ContainsAny(text, ",;\n[") {
		return jsonvalue.Array{value}, "converted to a list of one"
	}
	return value, ""
}

// choice is the one allowed value that differs from a text in letter case alone, unless the text is itself allowed.
func (p parts) choice(text string) string {
	var alike []string
	for _, part := range slices.DeleteFunc(slices.Clone(p), func(part *jsonschema.Schema) bool { return part.Enum == nil }) {
		for _, value := range part.Enum.Values {
			if allowed, ok := value.(string); ok && strings.EqualFold(allowed, text) && !slices.Contains(alike, allowed) {
				alike = append(alike, allowed)
			}
		}
	}
	if len(alike) != 1 || alike[0] == text {
		return ""
	}
	return alike[0]
}
