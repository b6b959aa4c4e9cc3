package openapi

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// SchemaBudget is the most bytes that a tool's input schema may have.
const SchemaBudget = 16 << 10

// maxLevels keeps a schema within the nesting that a definition may have.
const maxLevels = 12

var errOverBudget = fmt.Errorf("its inputs do not fit the schema budget of %d KB", SchemaBudget>>10)

// input is one of a tool's arguments.
type input struct {
	name, description string
	schema            *node
	required          bool
}

// detail is how much of the spec a schema repeats. What is left out is accepted unchecked.
type detail struct {
	// depth is how many levels below an input list their optional properties.
	depth int
	// outer and inner are the lengths of descriptions: of inputs, and of what is in them.
	outer, inner int
	// enum is the length of the longest list of values that is kept.
	enum int
	// bare leaves out even required properties and choices below the depth.
	bare bool
}

// details are tried in turn, until the schema fits its budget.
var details = []detail{
	{depth: maxLevels, outer: 1000, inner: 400, enum: 1000},
	{depth: 4, outer: 400, inner: 120, enum: 100},
	{depth: 2, outer: 300, inner: 80, enum: 50},
	{depth: 1, outer: 200, inner: 60, enum: 50},
	{depth: 1, outer: 120, enum: 30},
	{outer: 120, enum: 30},
	{enum: 30},
	{bare: true},
}

// inputSchema writes the inputs in the most detail that fits. extra describes unlisted ones, if any are allowed.
func (s *spec) inputSchema(inputs []input, extra *node) (schema jsonvalue.Raw, shortened bool, err error) {
	w := writer{spec: s}
	for i, level := range details {
		w.detail, w.out = level, w.out[:0]
		if err = w.root(inputs, extra); !errors.Is(err, errOverBudget) {
			return slices.Clone(w.out), i > 0, err
		}
	}
	return nil, false, err
}

// writer writes JSON Schema 2020-12 without references. It stops at the budget, which bounds its work.
type writer struct {
	*spec
	detail
	out []byte
	// open are the shapes that enclose the one being written.
	open []*shape
}

func (w *writer) raw(text string) { w.out = append(w.out, text...) }

func (w *writer) separate() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.raw(",")
	}
}

func (w *writer) key(name string) {
	w.separate()
	w.out = append(appendQuoted(w.out, name), ':')
}

func (w *writer) text(name, value string) {
	if value != "" {
		w.key(name)
		w.out = appendQuoted(w.out, value)
	}
}

func (w *writer) texts(name string, values []string) {
	if len(values) == 0 {
		return
	}
	w.key(name)
	w.raw("[")
	for _, value := range values {
		w.separate()
		w.out = appendQuoted(w.out, value)
	}
	w.raw("]")
}

func (w *writer) close() error {
	if w.raw("}"); len(w.out) > SchemaBudget {
		return errOverBudget
	}
	return nil
}

func (w *writer) root(inputs []input, extra *node) error {
	w.raw(`{"type":"object","properties":{`)
	var required []string
	for _, each := range inputs {
		w.key(each.name)
		if err := w.schema(each.schema, each.description, w.depth); err != nil {
			return err
		}
		if each.required {
			required = append(required, each.name)
		}
	}
	w.raw("}")
	w.texts("required", required)
	if w.key("additionalProperties"); extra == nil {
		w.raw("false")
	} else if err := w.schema(extra, "", w.depth); err != nil {
		return err
	}
	return w.close()
}

func (w *writer) schema(n *node, description string, depth int) error {
	h, err := w.shapeOf(n)
	if err != nil {
		return err
	}
	limit := w.outer
	if len(w.open) > 0 {
		limit = w.inner
	}
	if description == "" {
		description = h.description()
	}
	recurs := slices.Contains(w.open, h)
	if description = clip(description, limit); recurs && limit > 0 {
		description = strings.TrimSpace(fmt.Sprintf("Has the same form as the enclosing %.80s", h.label)) + "."
	}
	w.raw("{")
	w.types(h)
	if note := w.constraints(h); limit > 0 {
		description = strings.TrimSpace(description + " " + note)
	}
	w.text("description", description)
	if recurs || len(w.open) == maxLevels || w.bare && len(w.open) > 0 {
		if slices.Contains(h.types, "array") {
			w.raw(`,"items":{}`)
		}
		return w.close()
	}
	w.open = append(w.open, h)
	err = w.inside(h, depth)
	if w.open = w.open[:len(w.open)-1]; err != nil {
		return err
	}
	return w.close()
}

func (w *writer) types(h *shape) {
	switch {
	case h.nullable && len(h.types) > 0:
		w.texts("type", append(slices.Clip(h.types), "null"))
	case len(h.types) == 1:
		w.text("type", h.types[0])
	default:
		w.texts("type", h.types)
	}
}

func (w *writer) inside(h *shape, depth int) error {
	if slices.Contains(h.types, "array") {
		items := h.items
		if h.get("prefixItems") != nil {
			items = nil
		}
		w.key("items")
		if err := w.schema(items, "", depth); err != nil {
			return err
		}
	}
	if w.bare {
		return nil
	}
	if len(h.types) == 0 || slices.Contains(h.types, "object") {
		if err := w.properties(h, depth); err != nil {
			return err
		}
	}
	return w.choices(h, depth)
}

func (w *writer) properties(h *shape, depth int) error {
	var required []string
	listed := false
	for _, property := range h.properties {
		if depth <= 0 && !h.required[property.name] {
			continue
		}
		inner, err := w.shapeOf(property.node)
		if err != nil {
			return err
		}
		if inner.get("readOnly").isTrue() || property.isFalse() {
			continue
		}
		if h.required[property.name] {
			required = append(required, property.name)
		}
		if !listed {
			w.key("properties")
			w.raw("{")
			listed = true
		}
		w.key(property.name)
		if err := w.schema(property.node, "", depth-1); err != nil {
			return err
		}
	}
	if listed {
		w.raw("}")
	}
	w.texts("required", required)
	if names := h.get("propertyNames"); names.size() > 0 {
		w.key("propertyNames")
		if err := w.schema(names, "", 0); err != nil {
			return err
		}
	}
	// This keyword speaks of the unlisted properties, so it is right only if all the others are listed.
	if depth <= 0 && len(required) < len(h.properties) || len(h.choices) > 0 || h.get("patternProperties") != nil {
		return nil
	}
	switch extra := h.get("additionalProperties"); {
	case extra.isFalse():
		w.key("additionalProperties")
		w.raw("false")
	case extra.size() > 0:
		w.key("additionalProperties")
		return w.schema(extra, "", depth-1)
	}
	return nil
}

// choices writes oneOf as anyOf: branches overlap in many specs, and in all once detail is left out.
func (w *writer) choices(h *shape, depth int) error {
	if len(h.choices) == 0 {
		return nil
	}
	if err := w.anyOf(h.choices[0], h.nullable, depth); err != nil || len(h.choices) == 1 {
		return err
	}
	w.raw(`,"allOf":[`)
	for _, choice := range h.choices[1:] {
		w.separate()
		w.raw("{")
		if err := w.anyOf(choice, h.nullable, depth); err != nil {
			return err
		}
		w.raw("}")
	}
	w.raw("]")
	return nil
}

func (w *writer) anyOf(branches *node, nullable bool, depth int) error {
	w.key("anyOf")
	w.raw("[")
	for _, branch := range branches.children {
		w.separate()
		if err := w.schema(branch.node, "", depth); err != nil {
			return err
		}
	}
	if nullable {
		w.raw(`,{"type":"null"}`)
	}
	w.raw("]")
	return nil
}
