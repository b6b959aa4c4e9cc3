package jsonvalue

import (
	"encoding"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// KeyExplainer is a struct that can say why it refuses a key better than "unknown key" does.
type KeyExplainer interface {
	ExplainKey(key string) string
}

// Decode reads a document that a user wrote into a pointer to a struct. Unknown and duplicate keys
// are refused. The error is a [fault.Fields] and never quotes a secret's value.
func Decode[T any](data []byte, into T, options ...jsonv2.Options) error {
	err := jsonv2.Unmarshal(data, into, append(options, jsonv2.RejectUnknownMembers(true))...)
	if err == nil {
		return nil
	}
	semantic, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok {
		return fault.Under("", explainSyntax(err))
	}
	path := pathOf(semantic.JSONPointer)
	switch {
	case errors.Is(semantic.Err, jsonv2.ErrUnknownName):
		return fault.At(path, "%s", explainKey(semantic.GoType, semantic.JSONPointer.LastToken()))
	case semantic.Err != nil && parsesItself(semantic.GoType):
		return fault.Under(path, semantic.Err)
	default:
		return fault.At(path, "must be %s", describe(semantic.GoType))
	}
}

func explainSyntax(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("not valid JSON: the text ends too early")
	case !ok:
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fault.At(pathOf(syntax.JSONPointer), "duplicate key")
	default:
		return fmt.Errorf("not valid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
}

func pathOf(pointer jsontext.Pointer) string {
	path := ""
	for token := range pointer.Tokens() {
		if i, err := strconv.Atoi(token); err == nil {
			path = fault.Index(path, i)
		} else {
			path = fault.Join(path, token)
		}
	}
	return path
}

func explainKey(parent reflect.Type, key string) string {
	if explainer, ok := reflect.TypeAssert[KeyExplainer](reflect.New(parent)); ok {
		if reason := explainer.ExplainKey(key); reason != "" {
			return reason
		}
	}
	var known []string
	for _, field := range reflect.VisibleFields(parent) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			known = append(known, name)
		}
	}
	if suggestion := fault.Suggest(key, known); suggestion != "" {
		return "unknown key" + suggestion
	}
	return "unknown key; the keys here are " + strings.Join(known, ", ")
}

func parsesItself(t reflect.Type) bool {
	if t == nil {
		return false
	}
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[jsonv2.Unmarshaler]()) || t.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func describe(t reflect.Type) string {
	if t == nil {
		return "another type"
	}
	switch t.Kind() {
	case reflect.String:
		return "text (put it in quotes)"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
