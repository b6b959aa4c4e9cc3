package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
)

const maxDescription = 2000

// request is an operation on its way to being a tool.
type request struct {
	*spec
	op     *operation
	http   tool.HTTP
	names  inputNames
	inputs []input
	// extra describes the inputs that a body takes besides those it lists.
	extra *node
	// inURL names the query parameters that the path itself spells out.
	inURL              map[string]bool
	declaresCredential bool
}

// convert returns a checked definition, or nil for an operation that is skipped.
func (s *spec) convert(op *operation) *tool.Definition {
	if op.Skipped != "" {
		return nil
	}
	r := request{spec: s, op: op, http: tool.HTTP{Method: op.Method}, names: inputNames{}, inURL: map[string]bool{}}
	definition, err := r.build()
	if err == nil {
		err = definition.Check()
	}
	if err != nil {
		op.skip(err)
		return nil
	}
	return definition
}

func (r *request) build() (*tool.Definition, error) {
	parameters, err := r.parameters(r.op)
	if err != nil {
		return nil, err
	}
	base, err := r.baseOf(r.op)
	if err != nil {
		return nil, err
	}
	definition := &tool.Definition{Description: r.description(), Toolbox: r.name, HTTP: &r.http}
	definition.Name = r.op.Name
	if err := r.fill(definition, base, parameters); err != nil {
		return nil, fmt.Errorf("%s: %w", r.op.place(), err)
	}
	if r.usesConnection(r.op, r.declaresCredential) {
		if tool.Origin(base) == tool.Origin(r.baseURL) {
			definition.Auth = tool.Auth{Type: tool.AuthConnection, Name: r.name}
		} else {
			r.op.warn("is on another host, %s, so it has no auth; add the host to the connection, and the connection to the tool", tool.Origin(base))
		}
	}
	return definition, nil
}

func (r *request) fill(definition *tool.Definition, base string, parameters []parameter) error {
	if err := r.addURL(base, parameters); err != nil {
		return err
	}
	for _, in := range []string{"query", "header", "cookie"} {
		for _, p := range parameters {
			if p.in == in {
				if err := r.addParameter(p); err != nil {
					return err
				}
			}
		}
	}
	body, err := r.findBody(parameters)
	if err != nil {
		return err
	}
	// A body with too many fields to list is offered as one input.
	for _, whole := range []bool{false, true} {
		attempt := *r
		attempt.names = maps.Clone(r.names)
		if err = attempt.addBody(body, whole); err != nil {
			return err
		}
		var shortened bool
		if definition.InputSchema, shortened, err = r.inputSchema(attempt.inputs, attempt.extra); !errors.Is(err, errOverBudget) {
			if r.http = attempt.http; shortened {
				r.op.warn("its schema is shortened to fit %d KB; what is left out is sent unchecked", SchemaBudget>>10)
			}
			break
		}
	}
	return err
}

func (r *request) description() string {
	summary := clip(cmp.Or(r.op.node.str("summary"), r.op.item.str("summary")), maxDescription)
	description := clip(cmp.Or(r.op.node.str("description"), r.op.item.str("description")), maxDescription)
	if !strings.HasPrefix(description, strings.TrimSuffix(summary, ".")) {
		description = summary + "\n\n" + description
	}
	description = cmp.Or(clip(description, maxDescription), clip(r.op.Key, maxDescription))
	if r.op.node.get("deprecated").isTrue() {
		return "Deprecated. " + description
	}
	return description
}

// addInput returns the placeholder of a new input.
func (r *request) addInput(place string, in input) string {
	in.name = r.names.take(in.name, place)
	r.inputs = append(r.inputs, in)
	return "{" + in.name + "}"
}

// schemaOf also says whether the value is sent as JSON text.
func schemaOf(p parameter) (schema *node, asJSON bool) {
	for mediaType, media := range p.get("content").members() {
		return media.get("schema"), strings.Contains(mediaType, "json")
	}
	if p.get("schema") == nil && p.get("type") != nil {
		return p.node, false
	}
	return cmp.Or(p.get("schema"), ofType("string")), false
}

var (
	queryExpansion = regexp.MustCompile(`\{[?&][^{}]*\}`)
	escapePath     = strings.NewReplacer("{", "%7B", "}", "%7D", `\`, "%5C", " ", "%20", "\n", "%0A", "\r", "%0D", "\t", "%09")
)

// addURL reads the path. Specs tell apart operations that share one by a fragment, which is never
// sent, or by a query, which is.
func (r *request) addURL(base string, parameters []parameter) error {
	written, _, _ := strings.Cut(queryExpansion.ReplaceAllString(strings.TrimSpace(r.op.Path), ""), "#")
	path, query, _ := strings.Cut(written, "?")
	if path != "" && path[0] != '/' {
		path = "/" + path
	}
	find := func(in, name string) int {
		return slices.IndexFunc(parameters, func(p parameter) bool { return p.in == in && p.name == name })
	}
	placeholders := map[string]string{}
	var failure error
	expand := func(source string, inPath bool) string {
		var out strings.Builder
		end := 0
		for _, match := range braced.FindAllStringIndex(source, -1) {
			variable := source[match[0]+1 : match[1]-1]
			if placeholders[variable] == "" {
				p := parameter{name: strings.Trim(variable, "+* ")}
				if i := max(find("path", variable), find("path", p.name)); i >= 0 {
					p.node = parameters[i].node
				}
				schema, _ := schemaOf(p)
				placeholders[variable] = r.addInput("path", input{p.name, p.str("description"), schema, true})
				if inPath {
					failure = cmp.Or(failure, r.addPathStyle(p, placeholders[variable], strings.ContainsAny(variable, "+*")))
				}
			}
			out.WriteString(escapePath.Replace(source[end:match[0]]) + placeholders[variable])
			end = match[1]
		}
		return out.String() + escapePath.Replace(source[end:])
	}
	r.http.URL = base + expand(path, true)
	separator := "?"
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		declaredInstead := find("query", name) >= 0 && (strings.Contains(value, "{") || pair == name+"=")
		if name == "" || strings.Contains(name, "{") || declaredInstead || r.withholds(parameter{name: name, in: "query"}) {
			continue
		}
		r.http.URL, r.inURL[name], separator = r.http.URL+separator+expand(pair, false), true, "&"
	}
	return failure
}

func (r *request) addPathStyle(p parameter, placeholder string, greedy bool) error {
	schema, _ := schemaOf(p)
	h, err := r.shapeOf(schema)
	if err != nil {
		return err
	}
	styled := tool.Parameter{Name: p.name, Style: p.str("style")}
	switch {
	case styled.Style == "label", styled.Style == "matrix":
	case h.is("object"):
		styled.Style = "simple"
	case greedy, p.get("allowReserved").isTrue(), p.get("x-multi-segment").isTrue(), p.get("x-ms-skip-url-encoding").isTrue(),
		slashInPattern(h.get("pattern").String()):
		styled.Style = "segments"
	default:
		return nil
	}
	if p.get("explode").isTrue() {
		styled.Explode = new(true)
	}
	r.http.Path = append(r.http.Path, withValue(styled, placeholder))
	return nil
}

var characterClass = regexp.MustCompile(`\[(?:\\.|[^\]])*\]`)

// slashInPattern reports whether a value is itself a path, as in ^projects/[^/]+$.
func slashInPattern(pattern string) bool {
	return !strings.HasPrefix(pattern, "/") && !strings.Contains(pattern, ":") &&
		strings.Contains(characterClass.ReplaceAllString(pattern, ""), "/")
}

func withValue(p tool.Parameter, placeholder string) tool.Parameter {
	if placeholder != "{"+p.Name+"}" {
		p.Value = tool.Scalar(placeholder)
	}
	return p
}

// withholds keeps a credential out of the inputs, and warns if the connection does not send it instead.
func (r *request) withholds(p parameter) bool {
	if !r.isCredential(p) {
		return false
	}
	r.declaresCredential = true
	if !r.security.sends(carrierOf(p.in, p.name)) && p.get("required").isTrue() {
		r.op.warn("the parameter %.80q is a credential, so it is not an input", p.name)
	}
	return true
}

func (r *request) addParameter(p parameter) error {
	if p.in == "query" && r.inURL[p.name] || r.withholds(p) || r.leavesOut(p) {
		return nil
	}
	schema, asJSON := schemaOf(p)
	h, err := r.shapeOf(schema)
	if err != nil {
		return err
	}
	required, values := p.get("required").isTrue(), h.values
	// Without a choice of its own, a request asks for JSON.
	if p.in == "header" && strings.EqualFold(p.name, "Accept") && !required {
		if len(values) == 0 || len(values) > maxAlternatives {
			return nil
		}
		values, required = []*node{textNode(best(listOf(values...).strings()))}, true
	}
	made := tool.Parameter{Name: template.Escape(p.name)}
	if required && !asJSON && len(values) == 1 && values[0].String() != "" && len(values[0].text) <= maxDefault {
		made.Value = tool.Scalar(template.Escape(values[0].text))
	} else {
		made = withValue(made, r.addInput(p.in, input{p.name, p.str("description"), schema, required}))
	}
	if !required {
		made.Required = new(false)
	}
	switch {
	case p.in == "cookie":
		r.http.Cookies = append(r.http.Cookies, made)
		return nil
	case asJSON && !h.is("string"):
		made.Style = "json"
	case p.in == "query":
		made.Style, made.Explode = r.queryStyle(p.node, h)
	case h.is("object"):
		made.Style, made.Explode = "simple", new(p.get("explode").isTrue())
	}
	if p.in == "query" {
		r.http.Query = append(r.http.Query, made)
	} else {
		r.http.Headers = append(r.http.Headers, made)
	}
	return nil
}

// leavesOut drops the headers and cookies that are not a caller's to choose.
func (r *request) leavesOut(p parameter) bool {
	switch chosen := r.security.chosen; {
	case p.in == "query" && p.name != "":
		return false
	case !httpguts.ValidHeaderFieldName(p.name):
		r.op.warn("the %s parameter %.80q is left out, as that name cannot be sent", p.in, p.name)
		return true
	case p.in == "cookie" && chosen != nil && chosen.carrier.in == "cookie":
		r.op.warn("the cookie %.80q is left out, as the connection sets the Cookie header", p.name)
		return true
	case p.in == "cookie":
		return false
	}
	name := strings.ToLower(p.name)
	return outbound.CheckHeader(name) != nil || name == "content-type" || name == "cookie" || name == "accept-encoding"
}

var styles = map[string]string{
	"spaceDelimited": "space_delimited", "pipeDelimited": "pipe_delimited", "deepObject": "deep_object",
	"ssv": "space_delimited", "pipes": "pipe_delimited", "tsv": "tab_delimited",
}

// queryStyle reads the style of a query parameter or a form's field, and leaves unset what is the default.
func (r *request) queryStyle(n *node, h *shape) (style string, explode *bool) {
	if len(h.types) > 0 && !slices.Contains(h.types, "array") && !slices.Contains(h.types, "object") {
		return "", nil
	}
	style = styles[cmp.Or(n.str("style"), n.str("collectionFormat"))]
	switch commas := r.swagger && h.is("array") && n.str("collectionFormat") != "multi"; {
	case style == "" && (commas || n.get("explode").isFalse() || n.str("style") == "simple"):
		return "", new(false)
	case style != "" && style != "deep_object" && n.get("explode").isTrue():
		return "", nil
	}
	return style, nil
}
