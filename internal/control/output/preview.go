package output

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// detail is how much of a JSON value a preview shows.
type detail struct{ depth, items, keys, characters int }

// details are tried in turn until one fits.
var details = []detail{
	{8, 5, 100, 2000}, {8, 3, 60, 400}, {6, 3, 40, 120}, {5, 2, 40, 80}, {4, 1, 30, 60}, {3, 1, 20, 40},
	{2, 1, 20, 30}, {1, 1, 20, 20}, {1, 1, 5, 20}, {0, 0, 0, 20},
}

// Preview describes a result in at most limit characters: JSON by its shape, counts and first items,
// and text by its start.
func Preview(result tool.Result, limit int) string {
	total := utf8.RuneCount(result.Content)
	if total <= limit {
		return string(result.Content)
	}
	if root, ok := outlineOf(result); ok {
		for _, level := range details {
			var text strings.Builder
			fmt.Fprintf(&text, "Preview of %d characters of JSON:\n", total)
			root.write(&text, level)
			if utf8.RuneCountInString(text.String()) <= limit {
				return text.String()
			}
		}
	}
	heading := fmt.Sprintf("Start of %d characters:\n", total)
	if limit < 2*len(heading) {
		heading = ""
	}
	return heading + string(result.Content[:offset(result.Content, limit-len(heading))])
}

// offset is the number of bytes in the first count characters.
func offset(text []byte, count int) (size int) {
	for ; count > 0 && size < len(text); count-- {
		_, width := utf8.DecodeRune(text[size:])
		size += width
	}
	return size
}

// outline is the start of a JSON value, at the finest detail that a preview can use.
type outline struct {
	kind      jsontext.Kind
	key, text []byte
	children  []outline
	count     int
}

func outlineOf(result tool.Result) (outline, bool) {
	decoder := newDecoder(result.Content)
	if next := decoder.PeekKind(); !result.JSON || next != '{' && next != '[' {
		return outline{}, false
	}
	root, err := readOutline(decoder, details[0].depth)
	return root, err == nil
}

func readOutline(decoder *jsontext.Decoder, depth int) (outline, error) {
	node := outline{kind: decoder.PeekKind()}
	if node.kind != '{' && node.kind != '[' {
		value, err := decoder.ReadValue()
		node.text = value.Clone()
		return node, err
	}
	_, err := decoder.ReadToken()
	for ; err == nil && more(decoder); node.count++ {
		var key jsontext.Value
		if node.kind == '{' {
			if key, err = decoder.ReadValue(); err != nil {
				break
			}
		}
		if depth == 0 || node.count >= node.room(details[0]) {
			err = decoder.SkipValue()
			continue
		}
		key = key.Clone()
		var child outline
		child, err = readOutline(decoder, depth-1)
		child.key = key
		node.children = append(node.children, child)
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return node, err
}

func (o outline) room(level detail) int {
	if o.kind == '{' {
		return level.keys
	}
	return level.items
}

func (o outline) write(text *strings.Builder, level detail) {
	if o.text != nil {
		writeScalar(text, o.text, level.characters)
		return
	}
	shown := o.children[:min(len(o.children), o.room(level))]
	if level.depth--; level.depth < 0 {
		shown = nil
	}
	closing, noun := "]", "items"
	if o.kind == '{' {
		closing, noun = "}", "keys"
	}
	text.WriteByte(byte(o.kind))
	for i, child := range shown {
		if child.key != nil {
			writeScalar(text, child.key, max(level.characters, 60))
			text.WriteByte(':')
		}
		if child.write(text, level); i+1 < o.count {
			text.WriteByte(',')
		}
	}
	if len(shown) < o.count {
		fmt.Fprintf(text, "… %d %s in all", o.count, noun)
	}
	text.WriteString(closing)
}

// writeScalar cuts only strings: a number cut short would be another number.
func writeScalar(text *strings.Builder, value []byte, characters int) {
	if value[0] != '"' || len(value) <= characters {
		text.Write(value)
		return
	}
	content := unquote(value)
	end := offset(content, characters)
	if end == len(content) {
		text.Write(value)
		return
	}
	quoted, _ := jsontext.AppendQuote(nil, content[:end])
	fmt.Fprintf(text, "%s… %d characters in all", quoted, utf8.RuneCount(content))
}
