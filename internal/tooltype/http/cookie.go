package http

import (
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// compileCookie follows the last compileHeader.
func (e *executor) compileCookie(definition tool.Parameter, credential tool.Credential) error {
	_, isSet := e.header("Cookie")
	switch {
	case !httpguts.ValidHeaderFieldName(definition.Name):
		return fault.At("name", "%.80q is not a valid cookie name", definition.Name)
	case isSet, !credential.InQuery && strings.EqualFold(credential.Name, "Cookie"):
		return fault.At("name", "the Cookie header is already set by headers or auth")
	case definition.Style != "", definition.Explode != nil:
		return fault.At("style", "a cookie has none; a list is joined by commas")
	}
	value, err := e.needs.addParameter(definition)
	e.cookies = append(e.cookies, header{name: definition.Name, value: value})
	return err
}

// renderCookies percent-encodes each value, so that none can start another cookie.
func (e *executor) renderCookies(values template.Values) (string, error) {
	var pairs []string
	for _, cookie := range e.cookies {
		if value, ok := cookie.value.Value(values); ok && value != nil {
			pair := cookie.name + "=" + join(value, ",", outbound.Escape)
			if len(pair) > maxHeader {
				return "", cookie.explain(values)
			}
			pairs = append(pairs, pair)
		}
	}
	return strings.Join(pairs, "; "), nil
}
