package mcp

import (
	"regexp"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/model/toolformat"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// plainName is what the models behind common clients take as a property's name.
var plainName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

// outline is as much of a schema as clients check before they take a list.
type outline struct {
	Type       jsonvalue.Value          `json:"type"`
	Properties map[string]jsonvalue.Raw `json:"properties"`
	OneOf      jsonvalue.Raw            `json:"oneOf"`
	AnyOf      jsonvalue.Raw            `json:"anyOf"`
}

// digestible adapts an input schema as for a provider if a client would refuse it, and with it the whole list.
func digestible(schema jsonvalue.Raw) jsonvalue.Raw {
	var top outline
	plain := jsonvalue.Load(schema, &top) == nil && top.OneOf == nil && top.AnyOf == nil
	for name, property := range top.Properties {
		plain = plain && property[0] == '{' && plainName.MatchString(name)
	}
	if plain {
		return schema
	}
	if adapted, err := toolformat.Adapt(toolformat.Anthropic, schema); err == nil {
		return adapted
	}
	return jsonvalue.Raw(`{"type":"object"}`) // a call is still checked, and told what is wrong
}

// outputSchemaOf is nil unless results reach the client as their server sent them: a preview or picked fields would miss it.
func outputSchemaOf(t *catalog.Attachment) jsonvalue.Raw {
	var top outline
	if t.MCP == nil || t.MCP.Pinned == nil || !t.Unshaped() || jsonvalue.Load(t.MCP.Pinned.OutputSchema, &top) != nil || top.Type != "object" {
		return nil
	}
	for _, property := range top.Properties {
		if property[0] != '{' {
			return nil
		}
	}
	return t.MCP.Pinned.OutputSchema
}
