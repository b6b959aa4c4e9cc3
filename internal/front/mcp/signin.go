package mcp

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/auth/jwt"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	// userHeader names the end user that the API key vouches for.
	userHeader   = "Toolcrib-User"
	metadataPath = "/.well-known/oauth-protected-resource"
)

// resource is an agent's MCP address, and the identity providers that sign clients in to it.
type resource struct {
	organisation, agent, path string
	providers                 []*catalog.IdentityProvider
	// pools has the user pool of each.
	pools []string
}

func (s *Server) resourceOf(r *http.Request) (resource, error) {
	at := resource{
		organisation: cmp.Or(r.PathValue("organisation"), access.DefaultOrganisation), agent: r.PathValue("agent"),
		path: strings.TrimPrefix(r.URL.EscapedPath(), metadataPath),
	}
	snapshot, err := s.Access.Objects(at.organisation)
	if fault.NotFound.Has(err) {
		return at, nil
	} else if err != nil {
		return at, err
	}
	for _, entry := range snapshot.List(catalog.IdentityProviders) {
		if provider := entry.Spec.(*catalog.IdentityProvider); slices.Contains(provider.Agents, at.agent) {
			at.providers, at.pools = append(at.providers, provider), append(at.pools, entry.UserPool())
		}
	}
	return at, nil
}

func (at resource) scopes() []string {
	if len(at.providers) == 0 {
		return nil
	}
	return at.providers[0].Scopes
}

// describe serves the metadata of RFC 9728, with which a client finds where to sign in.
func (s *Server) describe(w http.ResponseWriter, r *http.Request) {
	at, err := s.resourceOf(r)
	if err != nil {
		s.Refuse(w, err)
		return
	}
	metadata := struct {
		Resource string   `json:"resource"`
		Issuers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported,omitempty"`
		Methods  []string `json:"bearer_methods_supported"`
	}{Resource: s.PublicURL + at.path, Scopes: at.scopes(), Methods: []string{"header"}}
	for _, provider := range at.providers {
		metadata.Issuers = append(metadata.Issuers, provider.Issuer)
	}
	// Clients take the first, so Toolcrib's own comes last.
	metadata.Issuers = append(metadata.Issuers, s.PublicURL)
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(jsonvalue.Encode(metadata))
}

// authenticate takes an API key or an access token. With a refusal it sets the challenge that tells a client what to do.
func (s *Server) authenticate(w http.ResponseWriter, r *http.Request) (*tool.Caller, error) {
	if origin := r.Header.Get("Origin"); origin != "" && !s.ownOrigin(origin, r) {
		return nil, fault.Forbidden.New("a page of another origin cannot use MCP here")
	}
	acting := access.Acting{User: tool.User{ID: r.Header.Get(userHeader)}}
	principal, err := s.Access.Bearer(r.Context(), r.Header.Get("Authorization"))
	if err == nil && principal.OnlyMCP {
		err = s.checkAudience(principal, r)
	}
	if fault.Unauthenticated.Has(err) {
		principal, acting.User, err = s.signIn(w, r, err)
	}
	if err != nil {
		return nil, err
	}
	if named := r.PathValue("organisation"); named != "" && named != principal.Organisation {
		return nil, fault.Forbidden.New("this key is of another organisation")
	}
	if err := principal.Need(access.Call); err != nil {
		return nil, err
	}
	snapshot, err := s.Catalog.Snapshot(principal.Organisation)
	if err != nil {
		return nil, err
	}
	caller, err := principal.Caller(snapshot, r.PathValue("agent"), tool.ChannelMCP, acting, false)
	if err != nil {
		return nil, err
	}
	_, err = snapshot.AgentOf(caller)
	return caller, err
}

// checkAudience refuses an access token at any address but its agent's.
func (s *Server) checkAudience(principal *access.Principal, r *http.Request) error {
	snapshot, err := s.Catalog.Snapshot(principal.Organisation)
	if err != nil {
		return err
	}
	if cmp.Or(r.PathValue("organisation"), access.DefaultOrganisation) != principal.Organisation ||
		snapshot.RefOf(catalog.Agents, r.PathValue("agent")) != principal.Agent {
		return fault.Unauthenticated.New("the access token is for another agent")
	}
	return nil
}

// ownOrigin does not go by the Host header alone, which a page that rebinds its name controls.
func (s *Server) ownOrigin(origin string, r *http.Request) bool {
	parsed, err := url.Parse(origin)
	return origin == s.PublicURL || err == nil && parsed.Host == r.Host &&
		slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, parsed.Hostname())
}

// signIn tries the request's token with each identity provider. The token goes no further than this.
func (s *Server) signIn(w http.ResponseWriter, r *http.Request, refusal error) (*access.Principal, tool.User, error) {
	at, err := s.resourceOf(r)
	if err != nil {
		return nil, tool.User{}, err
	}
	challenge := fmt.Sprintf("Bearer resource_metadata=%q", s.PublicURL+metadataPath+at.path)
	if scopes := at.scopes(); len(scopes) > 0 {
		challenge += fmt.Sprintf(", scope=%q", strings.Join(scopes, " "))
	}
	presented := jwt.Bearer(r.Header.Get("Authorization"))
	for i, provider := range at.providers {
		if strings.Count(presented, ".") != 2 {
			break
		}
		user, _, err := s.Tokens.Verify(r.Context(), jwt.Rules{
			Organisation: at.organisation, JWKSURL: provider.JWKSURL, Algorithms: provider.Algorithms(),
			Issuer: provider.Issuer, Audience: cmp.Or(provider.Audience, s.PublicURL+at.path),
		}, presented)
		if err != nil {
			refusal = fault.Unauthenticated.New("the access token is refused: %v", err)
			continue
		}
		if granted := scopesOf(user); slices.ContainsFunc(provider.Scopes, func(scope string) bool { return !grants(granted, scope) }) {
			challenge += `, error="insufficient_scope"`
			refusal = fault.Forbidden.New("the access token needs the scopes %s", strings.Join(provider.Scopes, " "))
			break
		}
		user.Pool = at.pools[i]
		return &access.Principal{Organisation: at.organisation, Credential: access.ProviderCredential(provider.Issuer, user.ID),
			Scopes: []string{access.Call}}, user, nil
	}
	w.Header().Set("WWW-Authenticate", challenge)
	return nil, tool.User{}, refusal
}

// grants also knows Entra's way: a client asks for api://app/tools, and the token says tools, with the app as its audience.
func grants(granted []string, scope string) bool {
	_, address, isAddress := strings.Cut(scope, "://")
	last := strings.LastIndexByte(address, '/')
	return slices.Contains(granted, scope) || isAddress && last > 0 && slices.Contains(granted, address[last+1:])
}

// scopesOf reads the standard claim, and the scp of Entra and Okta, as text or as a list.
func scopesOf(user tool.User) (scopes []string) {
	claims, _ := jsonvalue.ParseObject(user.Claims)
	for _, name := range []string{"scope", "scp"} {
		list, isList := claims[name].(jsonvalue.Array)
		if !isList {
			list = jsonvalue.Array{claims[name]}
		}
		for _, item := range list {
			text, _ := item.(string)
			scopes = append(scopes, strings.Fields(text)...)
		}
	}
	return scopes
}
