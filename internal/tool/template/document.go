package template

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Document is a JSON value whose strings are templates. It keeps the order of keys.
type Document struct {
	key      []byte // quoted and with its colon, in an object
	fixed    []byte
	template Template
	brackets string
	members  []Document
}

// ParseDocument reads a document. Its error is a [fault.Fields].
func ParseDocument(data jsonvalue.Raw) (*Document, error) {
	if _, err := jsonvalue.Parse(data); err != nil {
		return nil, fault.Under("", err)
	}
	parser := documentParser{decoder: jsontext.NewDecoder(bytes.NewBuffer(data))}
	document := parser.value("")
	return &document, parser.faults.Err()
}

// documentParser reads JSON that is known to be valid.
type documentParser struct {
	decoder *jsontext.Decoder
	faults  fault.Fields
}

func (p *documentParser) value(path string) Document {
	token, _ := p.decoder.ReadToken()
	switch token.Kind() {
	case '{':
		return p.object(path)
	case '[':
		array := Document{brackets: "[]"}
		for p.decoder.PeekKind() != ']' {
			array.members = append(array.members, p.value(fault.Index(path, len(array.members))))
		}
		_, _ = p.decoder.ReadToken()
		return array
	case '"':
		parsed, err := Parse(token.String())
		p.faults.Nest(path, err)
		if text, ok := parsed.Fixed(); ok {
			return Document{fixed: jsonvalue.Encode(text)}
		}
		return Document{template: parsed}
	default:
		return Document{fixed: []byte(token.String())}
	}
}

func (p *documentParser) object(path string) Document {
	object, name := Document{brackets: "{}"}, ""
	for p.decoder.PeekKind() != '}' {
		token, _ := p.decoder.ReadToken()
		name = token.String()
		parsed, err := Parse(name)
		key, fixed := parsed.Fixed()
		if err != nil || !fixed {
			p.faults.Add(fault.Join(path, name), `a key cannot hold a placeholder; write \{ for a literal brace`)
		}
		member := p.value(fault.Join(path, name))
		member.key = append(jsonvalue.Encode(key), ':')
		object.members = append(object.members, member)
	}
	_, _ = p.decoder.ReadToken()
	// YAML reads an unquoted {amount} as an object with one key and no value.
	if p.decoder.StackDepth() > 0 && len(object.members) == 1 && string(object.members[0].fixed) == "null" && IsName(name) {
		p.faults.Add(path, `looks like a placeholder without quotes, which YAML reads as an object; write "{%s}"`, name)
	}
	return object
}

// Parts yields the parts of every string that has a placeholder.
func (d *Document) Parts() iter.Seq[Part] {
	return func(yield func(Part) bool) { d.walk(yield) }
}

func (d *Document) walk(yield func(Part) bool) bool {
	for _, part := range d.template {
		if !yield(part) {
			return false
		}
	}
	for i := range d.members {
		if !d.members[i].walk(yield) {
			return false
		}
	}
	return true
}

// Render returns compact JSON. A string without a value is left out, and so is an inner object or
// array that loses all its members. The result is empty when the whole document is such a string.
func (d *Document) Render(values Values) jsonvalue.Raw {
	out, ok := d.append(make([]byte, 0, 128), values)
	if !ok {
		return jsonvalue.Raw(d.brackets)
	}
	return out
}

func (d *Document) append(out []byte, values Values) ([]byte, bool) {
	if d.fixed != nil {
		return append(out, d.fixed...), true
	}
	if d.template != nil {
		value, ok := d.template.Value(values)
		return appendValue(out, value), ok
	}
	out = append(out, d.brackets[0])
	empty := len(out)
	for i := range d.members {
		before := len(out)
		if before > empty {
			out = append(out, ',')
		}
		var ok bool
		if out, ok = d.members[i].append(append(out, d.members[i].key...), values); !ok {
			out = out[:before]
		}
	}
	return append(out, d.brackets[1]), len(out) > empty || len(d.members) == 0
}

func appendValue(out []byte, value jsonvalue.Value) []byte {
	switch v := value.(type) {
	case string:
		out, _ = jsontext.AppendQuote(out, v) // invalid UTF-8 is replaced
		return out
	case jsonvalue.Number:
		return append(out, v...)
	}
	return append(out, jsonvalue.Encode(value)...)
}
