package http

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// The styles that code refers to. Each position accepts some of them.
const (
	styleDeep     = "deep_object"
	styleJSON     = "json"
	styleFile     = "file"
	styleSimple   = "simple"
	styleLabel    = "label"
	styleMatrix   = "matrix"
	styleSegments = "segments"
)

var (
	queryStyles = []string{"form", "space_delimited", "pipe_delimited", "tab_delimited", styleDeep, styleJSON}
	delimiters  = map[string]string{"": ",", "form": ",", "space_delimited": " ", "pipe_delimited": "|", "tab_delimited": "\t"}
)

// delimiterOf is empty when each item of a query parameter or a field is a pair of its own.
func delimiterOf(p tool.Parameter) string {
	if p.Explode == nil && delimiters[p.Style] == "," || p.Explode != nil && *p.Explode {
		return ""
	}
	return delimiters[p.Style]
}

func explodes(p tool.Parameter) bool { return p.Explode != nil && *p.Explode }

// spread writes an object as key=value pairs, and anything else as join does.
func spread(value jsonvalue.Value, delimiter string, escape func(string) string) string {
	object, ok := value.(jsonvalue.Object)
	if !ok {
		return join(value, delimiter, escape)
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		pairs = append(pairs, join(jsonvalue.Array{key, object[key]}, "=", escape))
	}
	return strings.Join(pairs, delimiter)
}

// compilePathStyle follows compileURL.
func (e *executor) compilePathStyle(p tool.Parameter) error {
	if err := fault.OneOf(p.Style, styleSimple, styleLabel, styleMatrix, styleSegments); err != nil {
		return fault.Under("style", err)
	}
	part := template.Part{Source: template.Input, Text: p.Name}
	if p.Value != "" {
		value, err := template.Parse(string(p.Value))
		if err != nil || !value.IsPlaceholder() {
			return fault.At("value", "must be one placeholder of the URL's path")
		}
		part = value[0]
	}
	if !slices.ContainsFunc(e.path, func(segment template.Template) bool { return slices.Contains(segment, part) }) {
		return fault.At("name", "the URL's path has no placeholder {%.80s}", part.Text)
	}
	if e.pathStyles == nil {
		e.pathStyles = map[template.Part]tool.Parameter{}
	}
	e.pathStyles[part] = p
	return nil
}

// pathText is the escaped text of a value in the path.
func pathText(p tool.Parameter, value jsonvalue.Value) string {
	_, isObject := value.(jsonvalue.Object)
	prefix, delimiter := "", ","
	switch p.Style {
	case styleSegments:
		return strings.ReplaceAll(outbound.Escape(strings.TrimPrefix(join(value, "/", nil), "/")), "%2F", "/")
	case styleLabel:
		prefix, delimiter = ".", "."
	case styleMatrix:
		if prefix = ";" + outbound.Escape(p.Name) + "="; isObject && explodes(p) {
			prefix = ";"
		}
		delimiter = prefix
	}
	if explodes(p) {
		return prefix + spread(value, delimiter, outbound.Escape)
	}
	return prefix + join(value, ",", outbound.Escape)
}

func (b *body) compileField(p tool.Parameter) error {
	allowed := queryStyles
	switch b.format {
	case formatMultipart:
		allowed = append(slices.Clip(allowed), styleFile)
	case formatJSON, formatText, formatFile:
		return fault.At("", "applies only when body_format is form or multipart")
	}
	if p.Value != "" {
		return fault.At("value", "belongs in body; this entry only sets the field's style")
	}
	if b.fields == nil {
		b.fields = map[string]tool.Parameter{}
	}
	b.fields[p.Name] = p
	return fault.Under("style", fault.OneOf(p.Style, allowed...))
}

// writeField calls add for each pair that a form's field makes in its style.
func writeField(p tool.Parameter, raw jsonvalue.Raw, add func(name, text string) error) error {
	value, err := jsonvalue.Parse(raw)
	object, isObject := value.(jsonvalue.Object)
	items, isArray := value.(jsonvalue.Array)
	switch {
	case err != nil, value == nil:
		return err
	case p.Style == styleJSON, p.Style == styleFile && !isArray:
		return add(p.Name, string(raw))
	case p.Style == styleFile:
		for i := 0; i < len(items) && err == nil; i++ {
			err = add(p.Name, string(jsonvalue.Encode(items[i])))
		}
		return err
	case !isObject && !isArray:
		return add(p.Name, template.Text(value))
	case p.Style == styleDeep:
		return flatten(p.Name, raw, add)
	case delimiterOf(p) != "":
		return add(p.Name, join(value, delimiterOf(p), nil))
	}
	for _, item := range items {
		if err := add(p.Name, template.Text(item)); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if err := add(name, template.Text(object[name])); err != nil {
			return err
		}
	}
	return nil
}
