package rest

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func (a *API) mountSession() {
	route(a, operation{
		pattern: "GET /api/v1/session", id: "get_session", summary: "Say who is signed in; all but the server's facts are empty when nobody is",
	}, a.session)
	action(a, operation{pattern: "POST /api/v1/session", id: "sign_in", summary: "Sign in with a password"}, a.signIn)
	action(a, operation{pattern: "DELETE /api/v1/session", id: "sign_out", summary: "Sign out"}, a.signOut)
	action(a, operation{pattern: "PUT /api/v1/session/password", id: "change_password", summary: "Change your password",
		scopes: needs(access.Read, access.Self)}, a.changePassword)
	route(a, operation{pattern: "POST /api/v1/links/inspect", id: "inspect_link", summary: "Say what a one-time link is for"}, a.inspectLink)
	action(a, operation{pattern: "POST /api/v1/links/redeem", id: "redeem_link", summary: "Use a one-time link, and sign in"}, a.redeemLink)
}

// Session is who makes the request, and what a client needs to know about the server.
type Session struct {
	Account      *store.Account `json:"account,omitzero"`
	Organisation string         `json:"organisation,omitzero"`
	Scopes       []string       `json:"scopes"`
	Operator     bool           `json:"operator" doc:"May create organisations and reset passwords."`
	Memberships  []store.Member `json:"memberships"`
	Groups       []string       `json:"groups"`
	BySSO        bool           `json:"by_sso,omitzero" doc:"The session is from single sign-on."`
	PublicURL    string         `json:"public_url"`
	CallbackURL  string         `json:"oauth_callback_url" doc:"The redirect address to register with OAuth providers."`
	Version      string         `json:"version"`
	ToolTypes    []tool.Type    `json:"tool_types"`
}

func (a *API) session(ctx context.Context, _ *access.Principal, _ *struct{}) (session Session, err error) {
	session = Session{PublicURL: a.PublicURL, CallbackURL: a.Connections.CallbackURL(), Version: a.Version, ToolTypes: tool.Types()}
	by, err := a.authenticate(visitOf(ctx).request, access.Scopes)
	if err != nil && problemOf(err).Status < http.StatusInternalServerError {
		return session, nil
	} else if err != nil {
		return session, err
	}
	session.Account, session.Organisation, session.Scopes, session.Operator = by.Account, by.Organisation, by.Scopes, by.NeedOperator() == nil
	if by.Account != nil {
		session.Groups, session.BySSO = by.Member.Groups, by.BySSO
		session.Memberships, err = a.Access.Memberships(by)
	}
	return session, err
}

// setSession gives the browser its session, or takes it away when token is empty.
func (a *API) setSession(ctx context.Context, token string, err error) error {
	if err != nil {
		return err
	}
	a.putSession(visitOf(ctx).response, visitOf(ctx).request, token)
	return nil
}

func (a *API) putSession(w http.ResponseWriter, r *http.Request, token string) {
	a.putCookie(w, r, &http.Cookie{Name: sessionCookie, Value: token, Path: "/api/", SameSite: http.SameSiteStrictMode},
		access.SessionLifetime)
}

// putCookie takes away one that has no value.
func (a *API) putCookie(w http.ResponseWriter, r *http.Request, cookie *http.Cookie, lifetime time.Duration) {
	cookie.Secure = strings.HasPrefix(a.PublicURL, "https:") || strings.HasPrefix(r.Header.Get("Origin"), "https:")
	if cookie.HttpOnly, cookie.MaxAge = true, int(lifetime.Seconds()); cookie.Value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}

// Credentials are a member's email and password.
type Credentials struct {
	Email    string `json:"email"`
	Password string `json:"password"`
}

func (a *API) signIn(ctx context.Context, _ *access.Principal, in *body[Credentials]) error {
	token, err := a.Access.SignIn(ctx, in.Body.Email, in.Body.Password, visitOf(ctx).address())
	return a.setSession(ctx, token, err)
}

func (a *API) signOut(ctx context.Context, _ *access.Principal, in *struct {
	Token string `cookie:"toolcrib_session"`
}) error {
	return a.setSession(ctx, "", a.Access.SignOut(ctx, in.Token))
}

// PasswordChange is a member's present and new password.
type PasswordChange struct {
	Current string `json:"current_password"`
	New     string `json:"new_password"`
}

func (a *API) changePassword(ctx context.Context, by *access.Principal, in *body[PasswordChange]) error {
	token, err := a.Access.ChangePassword(ctx, by, in.Body.Current, in.Body.New, visitOf(ctx).address())
	return a.setSession(ctx, token, err)
}

// LinkToken is the part of a one-time link after the #.
type LinkToken struct {
	Token string `json:"token"`
}

func (a *API) inspectLink(_ context.Context, _ *access.Principal, in *body[LinkToken]) (*access.LinkInfo, error) {
	return a.Access.Inspect(in.Body.Token)
}

func (a *API) redeemLink(ctx context.Context, _ *access.Principal, in *body[access.Redemption]) error {
	token, err := a.Access.Redeem(ctx, in.Body, visitOf(ctx).address())
	return a.setSession(ctx, token, err)
}
