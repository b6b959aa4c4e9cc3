package protocol

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// The headers that repeat parts of a request, for proxies that do not read bodies.
const (
	RevisionHeader = "Mcp-Protocol-Version"
	MethodHeader   = "Mcp-Method"
	NameHeader     = "Mcp-Name"
)

// SessionHeader names a session of the older revisions.
const SessionHeader = "Mcp-Session-Id"

// Subject is what the [NameHeader] of a request repeats. It is empty for a method that has none.
func Subject(method, name, uri string) string {
	switch method {
	case CallTool, GetPrompt:
		return name
	case ReadResource:
		return uri
	}
	return ""
}

const (
	// mark is the schema keyword by which a server asks for an argument to be repeated as a header.
	mark             = "x-mcp-header"
	opening, closing = "=?base64?", "?="
)

// ToHeader writes any text as a header's value.
func ToHeader(text string) string {
	unsafe := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) || strings.TrimSpace(text) != text
	if unsafe || strings.HasPrefix(text, opening) && strings.HasSuffix(text, closing) {
		return opening + base64.StdEncoding.EncodeToString([]byte(text)) + closing
	}
	return text
}

// FromHeader undoes [ToHeader].
func FromHeader(value string) string {
	inner, opens := strings.CutPrefix(value, opening)
	if inner, closes := strings.CutSuffix(inner, closing); opens && closes {
		if text, err := base64.StdEncoding.DecodeString(inner); err == nil {
			return string(text)
		}
	}
	return value
}

// Mirror copies into headers the arguments that their schema marks.
func Mirror(header http.Header, schema, value jsonvalue.Value) {
	keywords, _ := schema.(jsonvalue.Object)
	switch value := value.(type) {
	case jsonvalue.Object:
		properties, _ := keywords["properties"].(jsonvalue.Object)
		for name, member := range value {
			Mirror(header, properties[name], member)
		}
	case string, bool, jsonvalue.Number:
		if name, _ := keywords[mark].(string); httpguts.ValidHeaderFieldName(name) {
			header.Set("Mcp-Param-"+name, ToHeader(fmt.Sprint(value)))
		}
	}
}

// CheckMarks says why a schema's marks are ones that a client must refuse.
func CheckMarks(schema jsonvalue.Raw) (err error) {
	taken := map[string]bool{}
	eachMarked(schema, func(property jsonvalue.Object) {
		name, _ := property[mark].(string)
		kind, _ := property["type"].(string)
		switch lower := strings.ToLower(name); {
		case !httpguts.ValidHeaderFieldName(name), taken[lower]:
			err = fmt.Errorf("its %s %.60q is not a header's name, or is used twice", mark, name)
		case kind != "string" && kind != "integer" && kind != "boolean":
			err = fmt.Errorf("its %s %.60q is not on a string, an integer or a boolean", mark, name)
		default:
			taken[lower] = true
		}
	})
	return err
}

// Unmarked returns a schema that asks for no headers.
func Unmarked(schema jsonvalue.Raw) jsonvalue.Raw {
	if root := eachMarked(schema, func(property jsonvalue.Object) { delete(property, mark) }); root != nil {
		return jsonvalue.Encode(root)
	}
	return schema
}

// eachMarked visits the marked properties. It returns the parsed schema, unless that plainly has none.
func eachMarked(schema jsonvalue.Raw, visit func(jsonvalue.Object)) jsonvalue.Value {
	if !bytes.Contains(schema, []byte(mark)) {
		return nil
	}
	var walk func(jsonvalue.Value)
	walk = func(node jsonvalue.Value) {
		keywords, _ := node.(jsonvalue.Object)
		if _, marked := keywords[mark]; marked {
			visit(keywords)
		}
		properties, _ := keywords["properties"].(jsonvalue.Object)
		for _, property := range properties {
			walk(property)
		}
	}
	root, _ := jsonvalue.Parse(schema) // one that cannot be parsed is refused when it is pinned
	walk(root)
	return root
}
