package http

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const maxHeader = 16 << 10

type header struct {
	name    string
	value   template.Template
	style   string
	explode bool
}

func (e *executor) header(name string) (header, bool) {
	i := slices.IndexFunc(e.headers, func(h header) bool { return strings.EqualFold(h.name, name) })
	if i < 0 {
		return header{}, false
	}
	return e.headers[i], true
}

func (e *executor) compileHeader(definition tool.Parameter, credential tool.Credential) error {
	name := definition.Name
	_, repeated := e.header(name)
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fault.At("name", "%.80q is not a valid header name", name)
	case strings.EqualFold(name, "Authorization"):
		return fault.At("name",
			"a header would store and show the credential in the clear; put it in auth, with type bearer, basic, header or end_user_token")
	case !credential.InQuery && strings.EqualFold(name, credential.Name):
		return fault.At("name", "%s is already set by auth", name)
	case strings.EqualFold(name, e.idempotencyHeader):
		return fault.At("name", "%s is already set by controls.idempotency_header", name)
	case repeated:
		return fault.At("name", "%s is set twice; join the values with a comma", name)
	case definition.Style != "" && definition.Style != styleSimple && definition.Style != styleJSON:
		return fault.At("style", "must be simple or json in a header")
	case definition.Explode != nil && definition.Style != styleSimple:
		return fault.At("explode", "applies to a header only with the style simple")
	case breaksLine(string(definition.Value)):
		return fault.At("value", "%s", lineBreak)
	}
	if err := outbound.CheckHeader(name); err != nil {
		return fault.Under("name", err)
	}
	value, err := e.needs.addParameter(definition)
	if err != nil {
		return err
	}
	if _, fixed := value.Fixed(); !fixed && strings.EqualFold(name, "Content-Type") {
		return fault.At("value", "Content-Type decides how the body is read, so it must be fixed text")
	}
	e.headers = append(e.headers, header{name, value, definition.Style, explodes(definition)})
	return nil
}

const lineBreak = "goes in a header and cannot hold a line break or another control character"

func breaksLine(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) })
}

func (e *executor) renderHeaders(values template.Values) ([]tool.Header, error) {
	var headers []tool.Header
	for _, h := range e.headers {
		value, ok := h.value.Value(values)
		if !ok || value == nil {
			continue
		}
		text := h.text(value)
		if breaksLine(text) || len(text) > maxHeader {
			return nil, h.explain(values)
		}
		headers = append(headers, tool.Header{Name: h.name, Value: text})
	}
	cookies, err := e.renderCookies(values)
	if cookies != "" {
		headers = append(headers, tool.Header{Name: "Cookie", Value: cookies})
	}
	return headers, err
}

func (h header) text(value jsonvalue.Value) string {
	switch _, isArray := value.(jsonvalue.Array); {
	case h.style == styleJSON:
		return string(jsonvalue.Encode(value))
	case h.explode:
		return spread(value, ",", nil)
	case h.style == styleSimple, isArray:
		return join(value, ",", nil)
	}
	return template.Text(value)
}

// explain finds the placeholder that spoilt the header.
func (h header) explain(values template.Values) error {
	longest, size := template.Part{Text: h.name}, -1
	for _, part := range h.value {
		value, _ := values.Of(part)
		text := h.text(value)
		if breaksLine(text) {
			return blame(part, lineBreak)
		}
		if part.Source != template.Literal && len(text) > size {
			longest, size = part, len(text)
		}
	}
	return blame(longest, "makes a header longer than the limit of 16 KB")
}
