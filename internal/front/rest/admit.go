package rest

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/run/visitor"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

const (
	sessionCookie = "toolcrib_session"
	// organisationHeader picks one of a signed-in member's organisations.
	organisationHeader = "Toolcrib-Organisation"
)

// visit is a request and who made it. On a widget's route that is a visitor, and on a public one nobody.
type visit struct {
	principal *access.Principal
	app       *visitor.Published
	visitor   *visitor.Visitor
	request   *http.Request
	response  http.ResponseWriter
}

type visitKey struct{}

func visitOf(ctx context.Context) *visit { return ctx.Value(visitKey{}).(*visit) }

func (v *visit) address() string {
	host, _, _ := net.SplitHostPort(v.request.RemoteAddr)
	return host
}

var sameOrigin http.CrossOriginProtection

// admit runs before the body is read, so that a stranger cannot make the server parse anything.
func (a *API) admit(op operation) func(huma.Context, func(huma.Context)) {
	admit := op.admit
	if admit == nil {
		admit = func(v *visit) (err error) {
			v.principal, err = a.authenticate(v.request, op.scopes)
			return cmp.Or(err, checkAddressText(v.request))
		}
	}
	return func(ctx huma.Context, next func(huma.Context)) {
		v := new(visit)
		v.request, v.response = humago.Unwrap(ctx)
		v.response.Header().Set("Cache-Control", "no-store")
		err := admit(v)
		if err == nil {
			err = checkQuery(v.request.URL.RawQuery, ctx.Operation().Parameters)
		}
		if err != nil {
			WriteError(v.response, err)
			return
		}
		if op.ofObjects && a.clientHas(v) {
			v.response.WriteHeader(http.StatusNotModified)
			return
		}
		next(huma.WithValue(ctx, visitKey{}, v))
	}
}

// clientHas tags the reply with the state of the organisation's objects, and reports whether the request named that tag.
func (a *API) clientHas(v *visit) bool {
	snapshot, err := a.Catalog.Snapshot(v.principal.Organisation)
	if err != nil {
		return false // the route reports it
	}
	tag := `"` + snapshot.Tag() + `"`
	v.response.Header().Set("ETag", tag)
	return strings.TrimPrefix(v.request.Header.Get("If-None-Match"), "W/") == tag
}

func (a *API) authenticate(request *http.Request, scopes []string) (principal *access.Principal, err error) {
	authorization := request.Header.Get("Authorization")
	cookie, noCookie := request.Cookie(sessionCookie)
	switch {
	case authorization == "" && sameOrigin.Check(request) != nil:
		return nil, fault.Forbidden.New("a page of another origin cannot make this request")
	case scopes == nil:
		return nil, nil
	case authorization != "" || noCookie != nil:
		principal, err = a.Access.Bearer(request.Context(), authorization)
	default:
		principal, err = a.Access.Session(cookie.Value, request.Header.Get(organisationHeader))
	}
	if err != nil {
		return nil, err
	}
	if principal.OnlyMCP {
		return nil, fault.Unauthenticated.New("this access token is only for its agent's MCP address")
	}
	return principal, principal.Need(scopes...)
}

// checkAddressText refuses what PostgreSQL cannot take as text, in one place for every name and filter.
func checkAddressText(request *http.Request) error {
	text := request.URL.Path
	if request.URL.RawQuery != "" {
		for _, values := range request.URL.Query() {
			text += strings.Join(values, " ") + " "
		}
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return fault.At("url", "must be UTF-8 text with no NUL")
	}
	return nil
}

// checkQuery refuses whatever a route would pass over in silence, as a dry run that is not noticed is a real one.
// The pages that OAuth providers send people back to are not such routes, and take any parameter.
func checkQuery(raw string, parameters []*huma.Param) error {
	if raw == "" {
		return nil
	}
	query, err := url.ParseQuery(raw)
	if err != nil {
		return fault.At("url", "has a query that cannot be read: %.200v", err)
	}
	types := map[string]string{}
	for _, parameter := range parameters {
		if parameter.In == "query" {
			types[parameter.Name] = parameter.Schema.Type
		}
	}
	var faults fault.Fields
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch kind, known := types[name]; {
		case !known:
			return fault.At(name, "is not a query parameter of this route%s", suggestParameter(name, slices.Sorted(maps.Keys(types))))
		case len(query[name]) > 1 && kind != huma.TypeArray:
			faults.Add(name, "is given more than once")
		case kind == huma.TypeBoolean && slices.Contains(strings.Split(raw, "&"), name+"="):
			faults.Add(name, "must be true or false")
		}
	}
	return faults.Err()
}

func suggestParameter(name string, known []string) string {
	if len(known) == 0 {
		return ", which takes none"
	}
	return cmp.Or(fault.Suggest(name, known), ", which takes "+strings.Join(known, ", "))
}
