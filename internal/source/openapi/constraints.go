package openapi

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool/schema"
)

var (
	count       = regexp.MustCompile(`^(0|[1-9][0-9]{0,8})$`)
	zeroOrLess  = regexp.MustCompile(`^-|^[0.]+([eE]|$)`)
	slashedForm = regexp.MustCompile(`^/\^.*/[gimsuy]*$|^/.*\$/[gimsuy]*$|^/.+/[gim]+$`)
)

const (
	maxDefault = 200
	maxPattern = 1000
	maxDigits  = 40
)

// constraints writes the keywords that hold no schema, and drops those that are malformed.
// It returns, for the description, what could not be written as a keyword.
func (w *writer) constraints(h *shape) (note string) {
	if values := h.values; len(values) > w.enum {
		note = "One of many values, such as " + clip(values[0].String(), 80) + "."
	} else if len(values) > 0 {
		w.key("enum")
		w.out = listOf(values...).appendJSON(w.out, SchemaBudget)
	}
	if w.bare {
		return ""
	}
	if value := h.coerce(h.get("default")); value != nil && !value.is(null) && w.outer > 0 {
		if written := value.appendJSON(nil, maxDefault); len(written) <= maxDefault {
			w.key("default")
			w.out = append(w.out, written...)
		}
	}
	w.bound(h, "minimum", "exclusiveMinimum")
	w.bound(h, "maximum", "exclusiveMaximum")
	if step := h.get("multipleOf"); isNumber(step) && !zeroOrLess.MatchString(step.text) {
		w.key("multipleOf")
		w.raw(step.text)
	}
	for _, keyword := range []string{"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"} {
		if value := h.get(keyword); value != nil && count.MatchString(value.String()) {
			w.key(keyword)
			w.raw(value.text)
		}
	}
	if h.get("uniqueItems").isTrue() {
		w.key("uniqueItems")
		w.raw("true")
	}
	if len(h.types) > 0 && !slices.Contains(h.types, "string") {
		return note
	}
	if h.isFile() {
		return "The file's content, as text."
	}
	w.text("format", clip(h.get("format").String(), 40))
	if pattern := h.get("pattern").String(); pattern == "" || len(pattern) > maxPattern {
		return note
	} else if !w.canCheck(pattern) {
		return strings.TrimSpace(note + " Must match " + pattern)
	}
	w.text("pattern", h.get("pattern").text)
	return note
}

func (s *spec) canCheck(pattern string) bool {
	can, known := s.patterns[pattern]
	if !known {
		can = !slashedForm.MatchString(pattern) && schema.CheckPattern(pattern) == nil
		s.patterns[pattern] = can
	}
	return can
}

func isNumber(n *node) bool {
	return n.isScalar() && len(n.text) <= maxDigits && jsonNumber.MatchString(n.text)
}

// bound reads both spellings of an exclusive bound: a flag before 3.1, and a number since.
func (w *writer) bound(h *shape, inclusive, exclusive string) {
	limit, strict := h.get(inclusive), h.get(exclusive)
	if strict.isTrue() {
		limit, strict = nil, limit
	}
	if isNumber(limit) {
		w.key(inclusive)
		w.raw(limit.text)
	}
	if isNumber(strict) {
		w.key(exclusive)
		w.raw(strict.text)
	}
}

func (h *shape) readValues() {
	listed := h.get("enum").items()
	if constant := h.get("const"); constant != nil {
		listed = []*node{constant}
	}
	var values []*node
	for _, each := range listed {
		if value := h.coerce(each); value != nil {
			values = append(values, value)
		}
	}
	isNull := func(n *node) bool { return n.is(null) }
	if !slices.ContainsFunc(values, func(n *node) bool { return !isNull(n) }) && len(h.types) > 0 {
		return
	}
	if h.nullable && len(values) > 0 && !slices.ContainsFunc(values, isNull) {
		values = append(values, &node{})
	}
	h.values = values
}

// coerce gives a value the schema's type, as YAML's quotes are often forgotten. It is nil if that cannot be done.
func (h *shape) coerce(n *node) *node {
	switch {
	case n == nil, n.is(null), len(h.types) != 1:
		return n
	case h.is("string") && n.isScalar():
		return textNode(n.text)
	case (h.is("integer") || h.is("number")) && isNumber(n):
		return &node{kind: number, text: n.text}
	case h.is("boolean") && n.isTrue():
		return &node{kind: boolean, text: "true"}
	case h.is("boolean") && n.isFalse():
		return &node{kind: boolean, text: "false"}
	case h.is("array") && n.is(list), h.is("object") && n.is(mapping):
		return n
	}
	return nil
}
