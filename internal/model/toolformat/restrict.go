package toolformat

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// inWords lists the keywords that move into the description. OpenAI and llama.cpp each refuse some
// patterns, and what Gemini takes beyond its OpenAPI subset is not documented.
var inWords = map[string][]string{
	OpenAI:          {"pattern"},
	OpenAIResponses: {"pattern"},
	Gemini:          {"examples", "exclusiveMaximum", "exclusiveMinimum", "format", "multipleOf", "uniqueItems"},
}

// longestBound is in digits. llama.cpp unrolls a length into its grammar and fails on a large one.
const longestBound = 3

// restrict changes an inlined schema into what one format accepts.
func restrict(format string, s schema) {
	if hasType(s, "array") && s["items"] == nil {
		s["items"] = schema{}
	}
	if s["type"] == nil && s["properties"] != nil {
		s["type"] = "object"
	}
	for _, name := range list(s["required"]) {
		offer(s, jsonvalue.Object{text(name): schema{}})
	}
	reword := func(keyword string) {
		if value, ok := s[keyword]; ok {
			note(s, keyword, value)
			delete(s, keyword)
		}
	}
	for _, keyword := range inWords[format] {
		reword(keyword)
	}
	switch format {
	case OpenAI:
		for _, keyword := range []string{"minLength", "maxLength", "minItems", "maxItems"} {
			if bound, _ := s[keyword].(jsonvalue.Number); len(bound) > longestBound {
				reword(keyword)
			}
		}
	case Gemini:
		delete(s, "additionalProperties")
		if slices.ContainsFunc(list(s["enum"]), func(v jsonvalue.Value) bool { return text(v) == "" }) {
			reword("enum")
		}
	}
	for _, property := range object(s["properties"]) {
		restrict(format, object(property))
	}
	for _, inner := range slices.Concat(list(s["anyOf"]), jsonvalue.Array{s["items"], s["additionalProperties"]}) {
		if object(inner) != nil {
			restrict(format, object(inner))
		}
	}
}
