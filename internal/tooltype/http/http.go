// Package http is the tool type that calls an HTTP API. Requests are built as values: each
// position has its own encoding, and nothing that a model writes reaches the scheme, host or port.
package http

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tool/template"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type executor struct {
	client             *http.Client
	method             string
	write              bool
	redirects, graphQL bool
	idempotencyHeader  string
	origin             url.URL
	path               []template.Template
	pathStyles         map[template.Part]tool.Parameter
	query              query
	headers, cookies   []header
	body               body
	needs              needs
	// paging is nil unless a call follows the pages.
	paging       *paging
	shownHeaders []string
}

// Compiler returns the compiler of HTTP API tools.
func Compiler(guard *outbound.Guard) tool.Compiler {
	return func(organisation string, definition *tool.Definition) (tool.Executor, error) {
		e := &executor{
			client:    guard.Client(organisation),
			method:    definition.HTTP.Method,
			write:     !definition.Safety.IsRead(),
			redirects: definition.HTTP.RedirectsOnSuccess,
			graphQL:   definition.Output.ErrorWhen == "" && speaksGraphQL(definition.HTTP),
		}
		if e.write {
			e.idempotencyHeader = definition.Controls.IdempotencyHeader
		}
		var faults fault.Fields
		faults.Nest("http.method", fault.OneOf(e.method, "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"))
		faults.Nest("http.url", e.compileURL(definition.HTTP.URL))
		for i, parameter := range definition.HTTP.Path {
			faults.Nest(fault.Index("http.path", i), e.compilePathStyle(parameter))
		}
		for i, parameter := range definition.HTTP.Query {
			faults.Nest(fault.Index("http.query", i), e.compileQuery(parameter))
		}
		credential := definition.Auth.Credential(tool.User{})
		if credential.InQuery {
			faults.Nest("auth.name", e.query.reserve(credential.Name))
		} else {
			faults.Nest("auth.name", outbound.CheckHeader(credential.Name))
		}
		faults.Nest("controls.idempotency_header", outbound.CheckHeader(e.idempotencyHeader))
		for i, parameter := range definition.HTTP.Headers {
			faults.Nest(fault.Index("http.headers", i), e.compileHeader(parameter, credential))
		}
		for i, parameter := range definition.HTTP.Cookies {
			faults.Nest(fault.Index("http.cookies", i), e.compileCookie(parameter, credential))
		}
		faults.Nest("http", e.compileBody(definition))
		for i, parameter := range definition.HTTP.Fields {
			faults.Nest(fault.Index("http.fields", i), e.body.compileField(parameter))
		}
		if definition.HTTP.Paging != nil {
			faults.Nest("http.paging", e.compilePaging(*definition.HTTP.Paging))
		}
		if e.shownHeaders = definition.Output.Headers; slices.ContainsFunc(e.shownHeaders, isCookie) {
			faults.Add("output.headers", "cannot show Set-Cookie, which holds credentials")
		}
		if len(faults) > 0 {
			return nil, faults
		}
		if !e.write {
			e.needs.addInput(tool.Input{Name: nextPage, Presence: tool.Unlisted})
		}
		return e, nil
	}
}

func isCookie(header string) bool { return strings.EqualFold(header, "Set-Cookie") }

func (e *executor) Needs() tool.Needs { return e.needs.Needs }

func (e *executor) Prepare(invocation tool.Invocation) (tool.Request, error) {
	values := template.Values{Arguments: invocation.Arguments, Auth: invocation.Auth}
	if err := e.needs.check(values); err != nil {
		return nil, err
	}
	request := &outbound.Request{Client: e.client, Method: e.method, URL: e.origin, Credential: invocation.Credential, Write: e.write}
	request.RedirectsOnSuccess = e.redirects
	var err error
	if request.URL.Path, request.URL.RawPath, err = e.renderPath(values); err != nil {
		return nil, err
	}
	var forBody, forQuery jsonvalue.Object
	if e.body.takesUnused {
		forBody = e.needs.unused(invocation.Arguments)
	} else {
		forQuery = e.needs.unused(invocation.Arguments)
	}
	if request.URL.RawQuery, err = e.query.render(values, forQuery); err != nil {
		return nil, err
	}
	if len(request.URL.RawPath)+len(request.URL.RawQuery) > maxURL {
		return nil, errLongURL
	}
	if request.Headers, err = e.renderHeaders(values); err != nil {
		return nil, err
	}
	var contentType string
	if request.Body, contentType, err = e.body.render(values, forBody, invocation.OpenFile); err != nil {
		return nil, err
	}
	if contentType != "" && !e.body.typeIsSet {
		request.Headers = append(request.Headers, tool.Header{Name: "Content-Type", Value: contentType})
	}
	if e.idempotencyHeader != "" {
		request.Headers = append(request.Headers, tool.Header{Name: e.idempotencyHeader, Value: invocation.CallID})
	}
	return e.complete(request, invocation)
}

// complete turns the request for the first page into that for the page which the call asks for.
func (e *executor) complete(first *outbound.Request, invocation tool.Invocation) (tool.Request, error) {
	r := &request{Request: first, graphQL: e.graphQL, pages: pager{first: *first}, paging: e.paging, origins: invocation.Origins}
	if r.forFact = invocation.Caller != nil && invocation.Caller.ForFact; !r.forFact {
		r.shownHeaders = e.shownHeaders
	}
	if !e.write {
		r.pages.box = invocation.Box
	}
	token := invocation.Arguments[nextPage]
	if token == nil || token == "" || r.pages.box == nil {
		return r, nil
	}
	next, err := r.pages.open(token)
	if err == nil && (next.address != nil || e.paging != nil) {
		r.turnTo(first, next)
	}
	return r, err
}

// needs gathers the placeholders of every position.
type needs struct {
	tool.Needs
	positions map[string]int
}

var strictness = map[tool.Presence]int{tool.Optional: 0, tool.Declared: 1, tool.Mandatory: 2}

func (n *needs) add(parts template.Template, presence tool.Presence, description string) {
	for _, part := range parts {
		switch {
		case part.Source == template.Input:
			n.addInput(tool.Input{Name: part.Text, Description: description, Presence: presence})
		case part.Source == template.Claim && presence != tool.Optional && !slices.Contains(n.Claims, part.Text):
			n.Claims = append(n.Claims, part.Text)
		}
	}
}

func (n *needs) addInput(input tool.Input) {
	i, seen := n.positions[input.Name]
	if !seen {
		if n.positions == nil {
			n.positions = map[string]int{}
		}
		n.positions[input.Name] = len(n.Inputs)
		n.Inputs = append(n.Inputs, input)
		return
	}
	known := &n.Inputs[i]
	if known.Description == "" {
		known.Description = input.Description
	}
	if strictness[input.Presence] > strictness[known.Presence] {
		known.Presence = input.Presence
	}
}

// addParameter parses a query parameter's or a header's value. With none, it is the input of that name.
func (n *needs) addParameter(parameter tool.Parameter) (template.Template, error) {
	value := template.Template{{Source: template.Input, Text: parameter.Name}}
	if parameter.Value != "" {
		var err error
		if value, err = template.Parse(string(parameter.Value)); err != nil {
			return nil, fault.Under("value", err)
		}
	}
	switch {
	case parameter.Required == nil:
		n.add(value, tool.Declared, parameter.Description)
	case *parameter.Required:
		n.add(value, tool.Mandatory, parameter.Description)
	default:
		n.add(value, tool.Optional, parameter.Description)
	}
	return value, nil
}

// check keeps a request from leaving without the claim that confines it to one user.
func (n *needs) check(values template.Values) error {
	for _, claim := range n.Claims {
		if _, ok := tool.Claim(values.Auth, claim); !ok {
			return fmt.Errorf("the signed-in user has no claim %q", claim)
		}
	}
	for _, input := range n.Inputs {
		if input.Presence == tool.Mandatory && values.Arguments[input.Name] == nil {
			return fault.At(input.Name, "is required and cannot be null")
		}
	}
	return nil
}

// unused returns the arguments that no template uses, or nil.
func (n *needs) unused(arguments jsonvalue.Object) jsonvalue.Object {
	var unused jsonvalue.Object
	for name, value := range arguments {
		if _, used := n.positions[name]; !used {
			if unused == nil {
				unused = jsonvalue.Object{}
			}
			unused[name] = value
		}
	}
	return unused
}

// blame names the argument or the claim that a mistake comes from.
func blame(part template.Part, problem string) error {
	if part.Source == template.Claim {
		return fmt.Errorf("the signed-in user's claim %q %s", part.Text, problem)
	}
	return fault.At(part.Text, "%s", problem)
}
