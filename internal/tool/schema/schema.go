// Package schema builds a tool's JSON Schemas and checks arguments and results against them.
package schema

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Limits of a schema. The compiler's time grows with the square of the number of parts.
const (
	maxBytes = 512 << 10
	maxParts = 5000
)

// location is the address that a schema's relative references start from.
const location = "schema:///tool"

// Schema is a compiled JSON Schema. It is immutable and safe for concurrent use.
type Schema struct {
	// unlisted are the inputs that are taken though the schema lacks them.
	unlisted []string
	text     jsonvalue.Raw
	root     *jsonschema.Schema
	// top is every part that describes the root object itself.
	top parts
	// words are the keys that the schema's author wrote, and so are safe to put in a message.
	words map[string]bool
	// refers is whether references can make checking cost more than the schema's size suggests.
	refers bool
	// hides is whether any part marks its value as a secret.
	hides bool
}

// ForOutput compiles the schema of a tool's results. With none declared, every result fits.
func ForOutput(declared jsonvalue.Raw) (*Schema, error) {
	if absent(declared) {
		declared = jsonvalue.Raw("{}")
	}
	if _, err := parse(declared); err != nil {
		return nil, err
	}
	return compile(membersOf(declared).encode())
}

// JSON is the schema as text, with keys in their author's order.
func (s *Schema) JSON() jsonvalue.Raw { return s.text }

// Validate checks a result. Its message quotes nothing from the value, not even an undeclared key.
func (s *Schema) Validate(value jsonvalue.Value) error {
	if !numbersInRange(value) {
		return errors.New("a number is too long or too large to check")
	}
	return summarise(s.mistakes(s.root, value, func(key string) string {
		if s.words[key] {
			return key
		}
		return "*"
	}))
}

func absent(declared jsonvalue.Raw) bool {
	declared = bytes.TrimSpace(declared)
	return len(declared) == 0 || string(declared) == "null"
}

func parse(text jsonvalue.Raw) (jsonvalue.Object, error) {
	if len(text) > maxBytes {
		return nil, fault.At("", "is larger than the limit of %d KB", maxBytes>>10)
	}
	document, err := jsonvalue.ParseObject(text)
	if err != nil {
		return nil, fault.Under("", err)
	}
	if !numbersInRange(document) {
		return nil, fault.At("", "holds a number with more than %d digits or a larger exponent", maxNumber)
	}
	return document, nil
}

func compile(text jsonvalue.Raw) (*Schema, error) {
	document, err := parse(text)
	if err != nil {
		return nil, err
	}
	s := &Schema{text: text, words: map[string]bool{}}
	if s.survey(document) > maxParts {
		return nil, fault.At("", "has more parts than the limit of %d", maxParts)
	}
	s.refers = s.words["$ref"] || s.words["$dynamicRef"] || s.words["$recursiveRef"]

	compiler := newCompiler()
	if err = compiler.AddResource(location, document); err == nil {
		s.root, err = compiler.Compile(location)
	}
	if err != nil {
		return nil, explainCompile(err, document)
	}
	if s.refers && !affordable(s.root, nil) {
		return nil, fault.At("", "its references multiply into more than %d checks", maxSteps)
	}
	s.top = expand(parts{s.root}, possibly)
	return s, nil
}

// survey notes the words and secrets of a schema, and counts the parts that could be subschemas.
func (s *Schema) survey(value jsonvalue.Value) (count int) {
	switch v := value.(type) {
	case bool:
		return 1
	case jsonvalue.Array:
		for _, item := range v {
			count += s.survey(item)
		}
	case jsonvalue.Object:
		count = 1
		s.hides = s.hides || v["writeOnly"] == true || v["format"] == passwordFormat
		for key, member := range v {
			s.words[key] = true
			count += s.survey(member)
		}
	}
	return count
}

const passwordFormat = "password"

func newCompiler() *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	compiler.AssertFormat()
	// A password is any text, and APIs seldom mean RFC 3339 by a time or a duration.
	for _, name := range []string{passwordFormat, "time", "duration"} {
		compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: func(jsonvalue.Value) error { return nil }})
	}
	return compiler
}

func explainCompile(err error, document jsonvalue.Object) error {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			faults := explainer{value: document, label: clip, schema: true}.explain(cause)
			return faults[:min(len(faults), maxMistakes)]
		}
	}
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fault.At("", "refers to %q, but files and URLs are never loaded; put the definition under $defs",
			clip(strings.TrimPrefix(load.URL, "schema:///")))
	}
	return fault.At("", "%s", strings.ReplaceAll(err.Error(), location, ""))
}

func sortedKeys(object jsonvalue.Object) []string { return slices.Sorted(maps.Keys(object)) }
