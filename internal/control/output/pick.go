package output

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// selection maps each key to keep to what is kept inside it. Nil keeps everything.
type selection map[string]selection

// AnyKey in a path stands for each key of an object that no other path names.
const AnyKey = "@any"

func selectFields(paths []string) (selection, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	if len(paths) > maxFields {
		return nil, fmt.Errorf("there can be at most %d fields", maxFields)
	}
	var faults fault.Fields
	root := selection{}
	for i, path := range paths {
		keys, err := splitPath(path)
		if faults.Nest(fault.Index("", i), err); err == nil {
			root.add(keys)
		}
	}
	return root, faults.Err()
}

func splitPath(path string) ([]string, error) {
	if len(path) > maxLength {
		return nil, fmt.Errorf("is longer than the limit of %d bytes", maxLength)
	}
	const dot = "\x00"
	keys := strings.Split(strings.ReplaceAll(path, `\.`, dot), ".")
	if slices.Contains(keys, "") || slices.Contains(keys, "*") || keys[0] == "$" || strings.ContainsAny(path, "[],"+dot) {
		return nil, errors.New("must be keys joined by dots, such as lines.sku; a list needs no index or wildcard")
	}
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(key, dot, ".")
	}
	return keys, nil
}

func (s selection) add(keys []string) {
	inner, known := s[keys[0]]
	switch {
	case len(keys) == 1:
		s[keys[0]] = nil
	case !known:
		s[keys[0]] = selection{}
		s[keys[0]].add(keys[1:])
	case inner != nil:
		inner.add(keys[1:])
	}
}

var errNoFields = errors.New("the tool picks fields from its result, but the result is not a JSON object or array")

// Pick keeps only the tool's fields, in the result's own order. An empty result has nothing to hide and passes.
func (s *Shaper) Pick(result tool.Result) (tool.Result, error) {
	if s.fields == nil || len(result.Content) == 0 {
		return result, nil
	}
	decoder := newDecoder(result.Content)
	if !result.JSON || !canDescend(decoder.PeekKind()) {
		return tool.Result{}, errNoFields
	}
	picked, err := pick(make([]byte, 0, min(len(result.Content), 4096)), decoder, s.fields)
	if err != nil {
		return tool.Result{}, errNoFields
	}
	result.Content = picked
	return result, nil
}

// newDecoder reads a result, whose keys and encoding were checked when it arrived.
func newDecoder(content []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(content), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// canDescend reports whether a path can go on into a value. Any other value there was not asked for.
func canDescend(k jsontext.Kind) bool { return k == '{' || k == '[' || k == 'n' }

func pick(out []byte, decoder *jsontext.Decoder, fields selection) ([]byte, error) {
	if fields == nil || decoder.PeekKind() == 'n' {
		value, err := decoder.ReadValue()
		return append(out, value...), err
	}
	opening, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	isObject := opening.Kind() == '{'
	out = append(out, byte(opening.Kind()))
	for empty := len(out); more(decoder); {
		before, inner, wanted := len(out), fields, true
		if before > empty {
			out = append(out, ',')
		}
		if isObject {
			key, err := decoder.ReadValue()
			if err != nil {
				return nil, err
			}
			if inner, wanted = fields[string(unquote(key))]; !wanted {
				inner, wanted = fields[AnyKey]
			}
			out = append(append(out, key...), ':')
		}
		if wanted && (inner == nil || canDescend(decoder.PeekKind())) {
			out, err = pick(out, decoder, inner)
		} else {
			out, err = out[:before], decoder.SkipValue()
		}
		if err != nil {
			return nil, err
		}
	}
	closing, err := decoder.ReadToken()
	return append(out, byte(closing.Kind())), err
}

// more reports whether the open object or array goes on. At a syntax error it does not, and the next read fails.
func more(decoder *jsontext.Decoder) bool {
	next := decoder.PeekKind()
	return next != '}' && next != ']' && next != 0
}

func unquote(quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	return redact.Unescape(text)
}
