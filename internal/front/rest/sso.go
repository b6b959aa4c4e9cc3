package rest

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/auth/sso"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

const (
	attemptCookie = "toolcrib_sso"
	// problemCookie carries a failure to the sign-in page. In its address, anyone could put words there.
	problemCookie = "toolcrib_sso_problem"
	// returnPage sends the browser on to where the sign-in began, which its tab remembers.
	returnPage = "/signed-in"
)

func (a *API) mountSSO(mux *http.ServeMux) {
	route(a, operation{pattern: "GET /api/v1/sso", id: "get_sign_in", summary: "Say how one signs in to an organisation"}, a.waysIn)
	route(a, operation{pattern: "POST /api/v1/sso", id: "begin_sso", summary: "Begin a single sign-on"}, a.beginSSO)
	mux.HandleFunc("GET "+sso.Path+"{organisation}/callback", a.finishSSO)
}

// SignInOption is a provider, as the sign-in page shows it.
type SignInOption struct {
	Name  string `json:"name"`
	Label string `json:"label"`
}

// WaysIn are those of one organisation.
type WaysIn struct {
	Providers []SignInOption `json:"providers"`
	Passwords bool           `json:"passwords"`
	Problem   string         `json:"problem,omitzero" doc:"Why this browser's last single sign-on failed."`
}

func (a *API) waysIn(ctx context.Context, _ *access.Principal, in *struct {
	Organisation string `query:"organisation" default:"default"`
	Problem      string `cookie:"toolcrib_sso_problem"`
}) (WaysIn, error) {
	ways := WaysIn{Passwords: true}
	if ways.Problem, _ = url.QueryUnescape(in.Problem); ways.Problem != "" {
		a.putSSOCookie(visitOf(ctx).response, visitOf(ctx).request, problemCookie, "")
	}
	objects, err := a.Access.Objects(in.Organisation)
	if fault.NotFound.Has(err) {
		return ways, nil
	} else if err != nil {
		return ways, err
	}
	for _, entry := range objects.List(catalog.SSOProviders) {
		ways.Providers = append(ways.Providers, SignInOption{entry.Name(), cmp.Or(entry.Spec.(*catalog.SSOProvider).Label, entry.Name())})
	}
	ways.Passwords = !objects.RequiresSSO()
	return ways, nil
}

// SSORequest picks a provider.
type SSORequest struct {
	Organisation string `json:"organisation,omitzero" doc:"default unless set."`
	Provider     string `json:"provider"`
}

// Redirection is where the browser goes next.
type Redirection struct {
	URL string `json:"url"`
}

func (a *API) beginSSO(ctx context.Context, _ *access.Principal, in *body[SSORequest]) (Redirection, error) {
	v := visitOf(ctx)
	if err := a.Access.Pace(v.address()); err != nil {
		return Redirection{}, err
	}
	address, attempt, err := a.SSO.Begin(ctx, cmp.Or(in.Body.Organisation, access.DefaultOrganisation), in.Body.Provider)
	a.putSSOCookie(v.response, v.request, attemptCookie, attempt)
	return Redirection{address}, err
}

// putSSOCookie is Lax, as the browser comes back from another site.
func (a *API) putSSOCookie(w http.ResponseWriter, r *http.Request, name, value string) {
	a.putCookie(w, r, &http.Cookie{Name: name, Value: value, Path: "/api/v1/sso", SameSite: http.SameSiteLaxMode}, sso.Lifetime)
}

func (a *API) finishSSO(w http.ResponseWriter, r *http.Request) {
	var attempt, session, link string
	if cookie, err := r.Cookie(attemptCookie); err == nil {
		attempt = cookie.Value
	}
	err := a.Access.Pace((&visit{request: r}).address())
	if err == nil {
		session, link, err = a.SSO.Finish(r.Context(), r.PathValue("organisation"), attempt, r.URL.Query())
	}
	w.Header().Set("Cache-Control", "no-store")
	a.putSSOCookie(w, r, attemptCookie, "")
	next := returnPage + "?organisation=" + url.QueryEscape(r.PathValue("organisation"))
	switch {
	case err != nil:
		a.putSSOCookie(w, r, problemCookie, url.QueryEscape(problemOf(err).Detail))
		next += "&failed=true"
	case link != "":
		next = "/join#" + link
	default:
		a.putSession(w, r, session)
	}
	http.Redirect(w, r, a.PublicURL+next, http.StatusSeeOther)
}
