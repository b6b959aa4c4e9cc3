package toolformat

import (
	"errors"
	"fmt"
	"slices"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	// Past maxDepth levels, or maxRepeats of one reference inside itself, only type and description are shown.
	maxDepth   = 16
	maxRepeats = 2
	nodeCost   = 8
)

var (
	errTooLarge  = errors.New("the input schema is too large once its references are inlined")
	errNotObject = errors.New("the input schema does not describe an object")

	plainKeywords = []string{
		"type", "title", "description", "default", "examples", "enum", "format", "pattern", "minLength", "maxLength",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties",
	}
)

// inliner rewrites a schema with no keywords but the plain ones, properties, required,
// additionalProperties, items and anyOf.
type inliner struct {
	*document
	maxReferences int
	budget        int
	following     []string
	err           error
}

func (in *inliner) root() schema {
	root := in.convert(in.top, 0)
	if in.err == nil && (!allowsObject(root) || !flatten(root)) {
		in.err = errNotObject
	}
	for keyword := range root {
		if !slices.Contains([]string{"description", "properties", "required", "additionalProperties"}, keyword) {
			delete(root, keyword)
		}
	}
	root["type"] = "object"
	propertiesOf(root)
	return root
}

func (in *inliner) spend(bytes int) {
	if in.budget -= bytes; in.budget < 0 && in.err == nil {
		in.err = errTooLarge
	}
}

func (in *inliner) convert(value jsonvalue.Value, depth int) schema {
	source := object(value)
	if in.spend(nodeCost); in.err != nil || depth > maxDepth {
		return in.outline(source)
	}
	out := in.copy(source, plainKeywords...)
	if constant, ok := source["const"]; ok {
		out["enum"] = jsonvalue.Array{in.copy(source, "const")["const"]}
		if _, isText := constant.(string); isText {
			out["type"] = "string"
		}
	}
	in.convertMembers(source, out, depth)
	in.convertItems(source, out, depth)
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if branches := in.convertAll(list(source[keyword]), depth); len(branches) > 0 {
			merge(out, schema{"anyOf": branches})
		}
	}
	if reference, ok := source["$ref"].(string); ok {
		merge(out, in.follow(reference, depth))
	}
	for _, part := range list(source["allOf"]) {
		merge(out, in.convert(part, depth))
	}
	for _, keyword := range []string{"then", "else"} {
		if branch, ok := source[keyword]; ok {
			offer(out, object(in.convert(branch, depth)["properties"]))
		}
	}
	if out["properties"] != nil {
		flatten(out)
	}
	return out
}

func (in *inliner) copy(source schema, keywords ...string) schema {
	out := schema{}
	for _, keyword := range keywords {
		if value, ok := source[keyword]; ok && in.err == nil {
			in.spend(len(jsonvalue.Encode(value)))
			out[keyword] = value
		}
	}
	return out
}

func (in *inliner) outline(source schema) schema { return in.copy(source, "type", "description") }

func (in *inliner) convertAll(sources jsonvalue.Array, depth int) (out jsonvalue.Array) {
	for _, source := range sources {
		if source != false {
			out = append(out, in.convert(source, depth+1))
		}
	}
	return out
}

func (in *inliner) convertMembers(source, out schema, depth int) {
	properties := object(source["properties"])
	for _, name := range sortedKeys(properties) {
		if in.spend(len(name)); properties[name] != false {
			propertiesOf(out)[in.shownName(name)] = in.convert(properties[name], depth+1)
		}
	}
	var required jsonvalue.Array
	for _, name := range list(source["required"]) {
		in.spend(len(text(name)))
		required = append(required, in.shownName(text(name)))
	}
	if required != nil {
		out["required"] = required
	}
	switch additional := source["additionalProperties"]; {
	case source["patternProperties"] != nil, additional == nil:
	case object(additional) != nil:
		out["additionalProperties"] = in.convert(additional, depth+1)
	default:
		out["additionalProperties"] = additional
	}
}

// convertItems writes a tuple as a list of any of its item types.
func (in *inliner) convertItems(source, out schema, depth int) {
	sources := slices.Concat(list(source["prefixItems"]), list(source["items"]))
	if items := object(source["items"]); items != nil {
		sources = append(sources, items)
	}
	if len(sources) > 0 {
		out["items"] = anyOf(in.convertAll(sources, depth))
	}
}

func (in *inliner) follow(reference string, depth int) schema {
	target, ok := in.resolve(reference)
	if !ok {
		if in.err == nil {
			in.err = fmt.Errorf("the input schema refers to %.100q, which is not inside it", reference)
		}
		return schema{}
	}
	repeats := 0
	for _, outer := range in.following {
		if outer == reference {
			repeats++
		}
	}
	if repeats >= maxRepeats || len(in.following) >= in.maxReferences {
		return in.outline(object(target))
	}
	in.following = append(in.following, reference)
	defer func() { in.following = in.following[:len(in.following)-1] }()
	return in.convert(target, depth)
}
