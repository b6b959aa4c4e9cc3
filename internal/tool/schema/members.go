package schema

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// members is a JSON object that keeps its order, since a model fills inputs in the order it reads them.
type members []member

type member struct {
	name  string
	value jsonvalue.Raw
}

// membersOf splits valid JSON. Anything but an object has no members.
func membersOf(text jsonvalue.Raw) members {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil
	}
	var all members
	for decoder.PeekKind() == '"' {
		key, _ := decoder.ReadToken()
		name := key.String()
		value, _ := decoder.ReadValue()
		all = append(all, member{name, jsonvalue.Raw(value.Clone())})
	}
	return all
}

func (m members) index(name string) int {
	return slices.IndexFunc(m, func(each member) bool { return each.name == name })
}

func (m members) get(name string) jsonvalue.Raw {
	if i := m.index(name); i >= 0 {
		return m[i].value
	}
	return nil
}

func (m *members) set(name string, value jsonvalue.Raw) {
	if i := m.index(name); i >= 0 {
		(*m)[i].value = value
	} else {
		*m = append(*m, member{name, value})
	}
}

func (m *members) remove(name string) {
	*m = slices.DeleteFunc(*m, func(each member) bool { return each.name == name })
}

func (m members) encode() jsonvalue.Raw {
	text := jsontext.Value("{")
	for i, each := range m {
		if i > 0 {
			text = append(text, ',')
		}
		text, _ = jsontext.AppendQuote(text, each.name)
		text = append(append(text, ':'), each.value...)
	}
	text = append(text, '}')
	_ = text.Compact() // Every member is valid JSON.
	return jsonvalue.Raw(text)
}

// listOf splits a JSON array. Anything else has no items.
func listOf[T any](text jsonvalue.Raw) []T {
	var items []T
	if jsonvalue.Load(text, &items) != nil {
		return nil
	}
	return items
}
