// Package oauth is the authorization server of the agents' MCP addresses.
//
// It is built on zitadel/oidc, which parses the requests and checks redirect addresses, grant types and PKCE. Neither that
// library nor ory/fosite has client registration or resource indicators, so those are here. This one was chosen because its
// Server interface leaves storage to the host, which lets a sign-in be one of the member's tokens; because it is also the
// client for single sign-on; and because it needs a handful of small modules, where fosite needs ory/x and all behind that.
package oauth

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"sync"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	authorizePath = "/oauth/authorize"
	tokenPath     = "/oauth/token"
	revokePath    = "/oauth/revoke"
	registerPath  = "/oauth/register"
	// consentPath is a page of the dashboard.
	consentPath = "/consent"
	maxRequest  = 16 << 10
)

// Server signs members' MCP clients in.
type Server struct {
	op.UnimplementedServer
	Access    *access.Service
	Guard     *outbound.Guard
	PublicURL string
}

// Mount adds the routes.
func (s *Server) Mount(mux *http.ServeMux) {
	// The library logs its routes as it builds them, which has no place among the first lines that an operator reads.
	endpoints := sync.OnceValue(func() http.Handler {
		return op.RegisterServer(s, op.Endpoints{
			Authorization: op.NewEndpoint(authorizePath), Token: op.NewEndpoint(tokenPath), Revocation: op.NewEndpoint(revokePath),
		}, op.WithServerCORSOptions(nil))
	})
	library := func(w http.ResponseWriter, r *http.Request) { endpoints().ServeHTTP(w, r) }
	for pattern, serve := range map[string]http.HandlerFunc{
		"GET " + authorizePath: library, "POST " + tokenPath: library, "POST " + revokePath: library,
		"POST " + registerPath: register, "GET /.well-known/oauth-authorization-server": s.describe,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
			serve(w, r)
		})
	}
}

// describe serves the metadata of RFC 8414.
func (s *Server) describe(w http.ResponseWriter, _ *http.Request) {
	none := []oidc.AuthMethod{oidc.AuthMethodNone}
	reply(w, http.StatusOK, jsonvalue.Object{
		"issuer": s.PublicURL, "authorization_endpoint": s.PublicURL + authorizePath, "token_endpoint": s.PublicURL + tokenPath,
		"registration_endpoint": s.PublicURL + registerPath, "revocation_endpoint": s.PublicURL + revokePath,
		"response_types_supported": responseTypes, "response_modes_supported": []string{"query"}, "grant_types_supported": grantTypes,
		"token_endpoint_auth_methods_supported": none, "revocation_endpoint_auth_methods_supported": none,
		"code_challenge_methods_supported":      []oidc.CodeChallengeMethod{oidc.CodeChallengeMethodS256},
		"client_id_metadata_document_supported": true, "authorization_response_iss_parameter_supported": true,
	})
}

func reply(w http.ResponseWriter, status int, body jsonvalue.Object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(jsonvalue.Encode(body))
}

// VerifyAuthRequest implements [op.Server]. Its errors are shown and never redirected: anyone can register any address.
func (s *Server) VerifyAuthRequest(_ context.Context, r *op.Request[oidc.AuthRequest]) (*op.ClientRequest[oidc.AuthRequest], error) {
	request, err := s.parse(r.Form)
	if err != nil {
		return nil, err
	}
	// A token has no scopes, as it reaches one agent and does only that. The library wants one all the same.
	r.Data.Scopes, r.Data.Prompt = []string{oidc.ScopeOfflineAccess}, nil
	return &op.ClientRequest[oidc.AuthRequest]{Request: r, Client: request.client}, nil
}

// Authorize implements [op.Server]. The consent page gets the whole request, and hands it back to be checked again.
func (s *Server) Authorize(_ context.Context, r *op.ClientRequest[oidc.AuthRequest]) (*op.Redirect, error) {
	request, err := s.parse(r.Form)
	if err != nil {
		return nil, err
	}
	r.Form.Set("organisation", request.organisation)
	return op.NewRedirect(s.PublicURL + consentPath + "?" + r.Form.Encode()), nil
}

// VerifyClient implements [op.Server]. No client has a secret: a code and a token are bound to the id that they were given to.
func (s *Server) VerifyClient(_ context.Context, r *op.Request[op.ClientCredentials]) (op.Client, error) {
	return &client{id: r.Data.ClientID}, nil
}

// CodeExchange implements [op.Server].
func (s *Server) CodeExchange(ctx context.Context, r *op.ClientRequest[oidc.AccessTokenRequest]) (*op.Response, error) {
	code, err := s.find(r.Data.Code, access.Code, r.Client)
	if err != nil {
		return nil, err
	}
	if code.RedirectURI != r.Data.RedirectURI {
		return nil, oidc.ErrInvalidGrant().WithDescription("redirect_uri differs from the one that the code was sent to")
	}
	challenge := &oidc.CodeChallenge{Challenge: code.Challenge, Method: oidc.CodeChallengeMethodS256}
	if err := op.AuthorizeCodeChallenge(r.Data.CodeVerifier, challenge); err != nil {
		return nil, err
	}
	return s.exchange(ctx, r.Data.Code, code, r.Form)
}

// RefreshToken implements [op.Server].
func (s *Server) RefreshToken(ctx context.Context, r *op.ClientRequest[oidc.RefreshTokenRequest]) (*op.Response, error) {
	token, err := s.find(r.Data.RefreshToken, access.RefreshToken, r.Client)
	if err != nil {
		return nil, err
	}
	return s.exchange(ctx, r.Data.RefreshToken, token, r.Form)
}

// Revocation implements [op.Server]. Either token ends the whole sign-in, and an unknown one is no error.
func (s *Server) Revocation(ctx context.Context, r *op.ClientRequest[oidc.RevocationRequest]) (*op.Response, error) {
	for _, kind := range []string{access.RefreshToken, access.AccessToken} {
		token, err := s.Access.OAuthToken(r.Data.Token, kind)
		if err == nil && token.ClientID == tool.Digest(r.Client.GetID()) {
			err = s.Access.RevokeGrant(ctx, token, "the MCP client")
		}
		if err != nil && !fault.NotFound.Has(err) {
			return nil, refused(err)
		}
	}
	return op.NewResponse(struct{}{}), nil
}

func (s *Server) find(presented, kind string, by op.Client) (*store.OAuthToken, error) {
	token, err := s.Access.OAuthToken(presented, kind)
	if fault.NotFound.Has(err) || err == nil && token.ClientID != tool.Digest(by.GetID()) {
		err = fault.NotFound.New("it is unknown, has expired or is another client's")
	}
	return token, refused(err)
}

func (s *Server) exchange(ctx context.Context, presented string, token *store.OAuthToken, form url.Values) (*op.Response, error) {
	objects, err := s.Access.Objects(token.Organisation)
	if err != nil {
		return nil, refused(err)
	}
	for _, resource := range form["resource"] {
		organisation, agent, err := s.agentAt(resource)
		if err != nil || organisation != token.Organisation || objects.RefOf(catalog.Agents, agent) != token.Agent {
			return nil, oidc.ErrInvalidTarget().WithDescription("the member consented to another agent")
		}
	}
	grant, err := s.Access.Exchange(ctx, presented, token)
	if err != nil {
		return nil, refused(err)
	}
	return op.NewResponse(oidc.AccessTokenResponse{
		AccessToken: grant.Access, TokenType: oidc.BearerToken, RefreshToken: grant.Refresh, ExpiresIn: uint64(grant.Lifetime.Seconds()),
	}), nil
}

// refused tells a client to sign in again only when that would help, and keeps the server's own errors for its log.
func refused(err error) error {
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		return oidc.ErrInvalidGrant().WithDescription("%s", refusal.Message)
	} else if err != nil {
		slog.Error("a token request failed", "error", err)
		return oidc.ErrServerError()
	}
	return nil
}
