package search

import (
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

// ToolText is what to embed of a tool. group names its toolbox or its server, if it has one.
func ToolText(group, name, description string) string {
	words := wordStart.ReplaceAllString(strings.TrimSpace(group+" "+name), "$1 $2")
	return strings.TrimSuffix(words+": "+strings.TrimSpace(description), ": ")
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
