package search

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Document is something to find: a tool, or a passage of a knowledge base.
type Document struct {
	ID string
	// Name counts most, and a query that is exactly the name puts the document first.
	Name string
	Text string
	// Details count less than Text. For a tool they are its parameters.
	Details string
	// Examples are requests that the document answered.
	Examples []string
	// Vector is an optional embedding.
	Vector []float32
}

// Tool makes a tool's document, with the name as its id.
func Tool(name, description string, inputSchema jsonvalue.Raw, examples []string) Document {
	var details strings.Builder
	if schema, err := jsonvalue.Parse(inputSchema); err == nil {
		describe(&details, schema)
	}
	return Document{ID: name, Name: name, Text: description, Details: details.String(), Examples: examples}
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|[_.-]+`)

// embeddedDetails keeps a tool's text within what small embedding models take.
const embeddedDetails = 600

// ToolText is what to embed of a tool. group names its toolbox or its server, if it has one.
func ToolText(group string, tool Document) string {
	words := wordStart.ReplaceAllString(strings.TrimSpace(group+" "+tool.Name), "$1 $2")
	return strings.TrimSpace(fmt.Sprintf("%s: %s\n%.*s", words, strings.TrimSpace(tool.Text), embeddedDetails, tool.Details))
}

// RequestTexts are what to embed of a request for tools: for [Query.Vector], and then for [Query.Parts].
// The added word draws a text towards how tools are described, and away from how people ask.
func RequestTexts(request string) (texts []string) {
	for _, text := range append([]string{request}, partsOf(request)...) {
		texts = append(texts, "Tool: "+text)
	}
	return texts
}

// describe writes a schema's property names, descriptions and choices.
func describe(details *strings.Builder, schema jsonvalue.Value) {
	switch v := schema.(type) {
	case string:
		details.WriteString(v + "\n")
	case jsonvalue.Array:
		for _, item := range v {
			describe(details, item)
		}
	case jsonvalue.Object:
		for _, keyword := range []string{"description", "enum", "items", "allOf", "anyOf", "oneOf"} {
			describe(details, v[keyword])
		}
		for _, keyword := range []string{"properties", "$defs", "definitions"} {
			named, _ := v[keyword].(jsonvalue.Object)
			for _, name := range slices.Sorted(maps.Keys(named)) {
				describe(details, name)
				describe(details, named[name])
			}
		}
	}
}
