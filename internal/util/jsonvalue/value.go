// Package jsonvalue reads and writes JSON without losing a digit or guessing at a duplicate key.
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type (
	// Value is nil, bool, string, Number, Array or Object.
	Value = any
	// Object is a JSON object.
	Object = map[string]Value
	// Array is a JSON array.
	Array = []Value
	// Number keeps a number's digits as they were written.
	Number = json.Number
	// Raw is JSON text that has not been parsed.
	Raw = json.RawMessage
)

// MaxDepth is how many levels of objects and arrays Parse accepts.
const MaxDepth = 64

// Parse reads exactly one JSON value.
func Parse(data []byte) (Value, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	value, err := read(decoder)
	if err != nil {
		return nil, explainSyntax(err)
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("not valid JSON: there is more text after the value")
	}
	return value, nil
}

// ParseObject reads a JSON object. Nothing at all, or null, is an empty object.
func ParseObject(data []byte) (Object, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return Object{}, nil
	}
	value, err := Parse(data)
	if err != nil || value == nil {
		return Object{}, err
	}
	object, ok := value.(Object)
	if !ok {
		return nil, errors.New("must be a JSON object")
	}
	return object, nil
}

// At follows a path of keys through objects. It gives nil where there is no such member.
func At(value Value, path ...string) Value {
	for _, key := range path {
		members, _ := value.(Object)
		value = members[key]
	}
	return value
}

var errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)

func read(decoder *jsontext.Decoder) (Value, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if decoder.StackDepth() > MaxDepth {
		return nil, errTooDeep
	}
	switch token.Kind() {
	case '{':
		return readObject(decoder)
	case '[':
		return readArray(decoder)
	case '"':
		return token.String(), nil
	case '0':
		return Number(token.String()), nil
	case 'n':
		return nil, nil
	default:
		return token.Bool(), nil
	}
}

func readObject(decoder *jsontext.Decoder) (Value, error) {
	object := Object{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		key := token.String()
		if object[key], err = read(decoder); err != nil {
			return nil, err
		}
	}
}

func readArray(decoder *jsontext.Decoder) (Value, error) {
	array := Array{}
	for decoder.PeekKind() != ']' {
		item, err := read(decoder)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := decoder.ReadToken()
	return array, err
}

// Writing is how every value is written: keys sorted, so that equal values give equal bytes.
var Writing = jsonv2.JoinOptions(jsonv2.Deterministic(true), jsontext.AllowInvalidUTF8(true))

var writeNumber = jsonv2.WithMarshalers(jsonv2.MarshalToFunc(func(encoder *jsontext.Encoder, n Number) error {
	return encoder.WriteValue(jsontext.Value(n))
}))

// Encode writes a Value or a struct as compact JSON. It panics on a type that JSON cannot hold.
func Encode[T any](value T) Raw {
	data, err := jsonv2.Marshal(value, Writing, writeNumber)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err))
	}
	return data
}

// Load reads JSON that this program stored, passing over keys that it no longer knows.
func Load[T any](data []byte, into *T) error { return jsonv2.Unmarshal(data, into) }
