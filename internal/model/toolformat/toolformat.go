// Package toolformat writes a tool as each model provider accepts it. An adapted schema only guides
// the model; calls are validated against the original.
package toolformat

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// The formats. OpenAI is Chat Completions.
const (
	OpenAI          = "openai"
	OpenAIResponses = "openai_responses"
	Anthropic       = "anthropic"
	Gemini          = "gemini"
)

// Formats lists every format.
var Formats = []string{OpenAI, OpenAIResponses, Anthropic, Gemini}

var toolName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

// Declare returns the provider's own declaration of a tool, with its schema adapted.
func Declare(format, name, description string, schema jsonvalue.Raw) (jsonvalue.Raw, error) {
	if !toolName.MatchString(name) {
		return nil, fmt.Errorf("%.80q is not a name that providers accept", name)
	}
	adapted, err := Adapt(format, schema)
	if err != nil {
		return nil, err
	}
	declaration := jsonvalue.Object{"name": name, "description": description}
	switch format {
	case OpenAI:
		declaration["parameters"] = adapted
		declaration = jsonvalue.Object{"type": "function", "function": declaration}
	case OpenAIResponses:
		// Left out, strict turns itself on and makes every optional input required.
		declaration["type"], declaration["parameters"], declaration["strict"] = "function", adapted, false
	case Anthropic:
		declaration["input_schema"] = adapted
	case Gemini:
		declaration["parametersJsonSchema"] = adapted
	}
	return jsonvalue.Encode(declaration), nil
}

const (
	maxSchema = 1 << 20
	// growth is what inlining may add to twice a schema's own size.
	growth = 32 << 10
)

// Adapt returns a plain object schema with no references, under the property names of [NewAliases].
// A tool whose schema gives an error must be withheld, as one bad tool fails a whole request.
func Adapt(format string, schema jsonvalue.Raw) (jsonvalue.Raw, error) {
	if !slices.Contains(Formats, format) {
		return nil, fmt.Errorf("the format %.40q is not one of %s%s", format, strings.Join(Formats, ", "), fault.Suggest(format, Formats))
	}
	if len(schema) > maxSchema {
		return nil, fmt.Errorf("the input schema is larger than the limit of %d MB", maxSchema>>20)
	}
	source, err := parse(schema)
	if err != nil {
		return nil, fmt.Errorf("the input schema: %w", err)
	}
	for _, references := range []int{maxDepth, 4, 2, 1} {
		in := inliner{document: source, maxReferences: references, budget: 2*len(schema) + growth}
		root := in.root()
		if errors.Is(in.err, errTooLarge) {
			continue
		}
		if in.err != nil {
			return nil, in.err
		}
		restrict(format, root)
		return jsonvalue.Encode(root), nil
	}
	return nil, errTooLarge
}
