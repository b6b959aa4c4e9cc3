package toolformat

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type schema = jsonvalue.Object

// document is a whole schema, which is never changed.
type document struct {
	top     schema
	anchors map[string]schema
	// aliases maps each property name that some provider refuses to the name that models see.
	aliases map[string]string
}

func parse(raw jsonvalue.Raw) (*document, error) {
	top, err := jsonvalue.ParseObject(raw)
	if err != nil {
		return nil, err
	}
	d := &document{top: top, anchors: map[string]schema{}}
	names := map[string]bool{}
	d.index(top, names)
	d.aliases = chooseAliases(names)
	return d, nil
}

func (d *document) index(value jsonvalue.Value, names map[string]bool) {
	for _, item := range list(value) {
		d.index(item, names)
	}
	node := object(value)
	for keyword, inner := range node {
		switch keyword {
		case "enum", "const", "default", "examples":
		case "$anchor":
			d.anchors["#"+text(inner)] = node
		case "required":
			for _, name := range list(inner) {
				names[text(name)] = true
			}
		case "properties", "$defs", "definitions":
			for name, child := range object(inner) {
				names[name] = names[name] || keyword == "properties"
				d.index(child, names)
			}
		default:
			d.index(inner, names)
		}
	}
}

// resolve follows a reference within the document.
func (d *document) resolve(reference string) (jsonvalue.Value, bool) {
	reference = strings.TrimPrefix(reference, strings.TrimSuffix(text(d.top["$id"]), "#"))
	if node, ok := d.anchors[reference]; ok {
		return node, true
	}
	fragment, local := strings.CutPrefix(reference, "#")
	pointer, err := url.PathUnescape(fragment)
	if !local && reference != "" || err != nil || !jsontext.Pointer(pointer).IsValid() {
		return nil, false
	}
	var value jsonvalue.Value = d.top
	for token := range jsontext.Pointer(pointer).Tokens() {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(list(value)) {
			value = list(value)[i]
		} else {
			value = object(value)[token]
		}
	}
	return value, value != nil
}

func (d *document) shownName(name string) string {
	if alias, ok := d.aliases[name]; ok {
		return alias
	}
	return name
}

func object(value jsonvalue.Value) jsonvalue.Object {
	o, _ := value.(jsonvalue.Object)
	return o
}

func list(value jsonvalue.Value) jsonvalue.Array {
	a, _ := value.(jsonvalue.Array)
	return a
}

func text(value jsonvalue.Value) string {
	s, _ := value.(string)
	return s
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
