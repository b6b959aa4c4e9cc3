package mcpsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/toolcrib/toolcrib/internal/catalog"
	mcpclient "github.com/toolcrib/toolcrib/internal/mcp/client"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// OAuthSetup says how a server's own OAuth is to be used.
type OAuthSetup struct {
	EndUser      bool     `json:"end_user,omitzero" doc:"Each user signs in for themselves."`
	ClientID     string   `json:"client_id,omitzero" doc:"Of a client that you registered; otherwise Toolcrib registers one."`
	ClientSecret string   `json:"client_secret,omitzero"`
	Scopes       []string `json:"scopes,omitempty" doc:"Those that the server asks for, unless set. In a later set-up they are added."`
}

// SetUpOAuth finds a server's authorization server, and gives the server a connection to it, which it names.
func (s *Service) SetUpOAuth(ctx context.Context, organisation, actor string, server *catalog.Entry, setup OAuthSetup) (string, error) {
	spec := server.Copy().(*tool.MCPServer)
	if spec.URL == "" {
		return "", fault.Conflict.New("a program has no OAuth")
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return "", err
	}
	connection := &catalog.Connection{Meta: meta.Meta{Name: fmt.Sprintf("%.58s-oauth", spec.Name)}}
	if entry := snapshot.Lookup(catalog.Connections, connection.Name); entry != nil {
		if connection = entry.Copy().(*catalog.Connection); connection.Auth.Resource == "" {
			return "", fault.Conflict.New("there is already a connection named %s, for something else; rename it", connection.Name)
		}
	}
	connection.Hosts = []string{tool.Origin(spec.URL)}
	connection.Auth, err = s.findOAuth(ctx, s.guard.Client(organisation), spec.URL, setup, connection.Auth)
	if err != nil {
		return "", fault.At("url", "its OAuth could not be set up: %.400s", err.Error())
	}
	spec.Auth = tool.Auth{Type: tool.AuthConnection, Name: connection.Name, EndUser: setup.EndUser}
	_, _, err = s.catalog.Change(ctx, organisation, actor, func(draft *catalog.Draft) error {
		if err := draft.Put(catalog.Connections, connection); err != nil {
			return err
		}
		return draft.Put(catalog.MCPServers, spec)
	})
	return connection.Name, err
}

// findOAuth keeps the client and the scopes of an earlier set-up, but only with the same authorization server.
func (s *Service) findOAuth(
	ctx context.Context, client *http.Client, address string, setup OAuthSetup, earlier tool.Auth,
) (found tool.Auth, err error) {
	resource, scopes, err := findResource(ctx, client, address)
	if err != nil {
		return found, err
	}
	issuer, err := auth.GetAuthServerMetadata(ctx, resource.AuthorizationServers[0], client)
	switch {
	case err != nil:
		return found, err
	case issuer == nil:
		return found, errors.New("its authorization server publishes no metadata")
	case !slices.Contains(issuer.CodeChallengeMethodsSupported, "S256"):
		return found, errors.New("its authorization server does not offer PKCE with S256")
	}
	if earlier.Issuer == issuer.Issuer && earlier.TokenURL == issuer.TokenEndpoint {
		if scopes = earlier.Scopes; setup.ClientID == "" {
			setup.ClientID, setup.ClientSecret = earlier.ClientID, earlier.ClientSecret
		}
	} else if len(setup.Scopes) > 0 {
		scopes = nil
	}
	for _, scope := range setup.Scopes {
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	if len(scopes) > 0 && slices.Contains(issuer.ScopesSupported, "offline_access") && !slices.Contains(scopes, "offline_access") {
		scopes = append(scopes, "offline_access")
	}
	found = tool.Auth{
		Type: tool.AuthOAuth2, AuthorizeURL: issuer.AuthorizationEndpoint, TokenURL: issuer.TokenEndpoint, Scopes: scopes,
		Resource: resource.Resource, Issuer: issuer.Issuer, IssuerRequired: issuer.AuthorizationResponseIssParameterSupported,
		ClientID: setup.ClientID, ClientSecret: setup.ClientSecret,
	}
	if methods := issuer.TokenEndpointAuthMethodsSupported; slices.Contains(methods,
		"client_secret_post") && !slices.Contains(methods, "client_secret_basic") {
		found.SecretInBody = true
	}
	return found, s.register(ctx, client, issuer, &found)
}

// register takes the first way that there is: a client given, a published description of it, or a registration.
func (s *Service) register(ctx context.Context, client *http.Client, issuer *oauthex.AuthServerMeta, found *tool.Auth) error {
	described := s.connections.Client()
	switch {
	case found.ClientID != "":
		return nil
	case issuer.ClientIDMetadataDocumentSupported && strings.HasPrefix(described.ID, "https://"):
		found.ClientID = described.ID
		return nil
	case issuer.RegistrationEndpoint == "":
		return errors.New("its authorization server registers no clients; register one there, and give its client_id")
	}
	asked := &oauthex.ClientRegistrationMetadata{
		ClientName: described.Name, RedirectURIs: described.RedirectURIs, GrantTypes: described.GrantTypes, ResponseTypes: []string{"code"},
		ApplicationType: "web", TokenEndpointAuthMethod: "client_secret_basic",
	}
	if !strings.HasPrefix(described.ID, "https://") {
		asked.ApplicationType = "native" // the only kind that may return to plain HTTP on loopback
	}
	if methods := issuer.TokenEndpointAuthMethodsSupported; found.SecretInBody {
		asked.TokenEndpointAuthMethod = "client_secret_post"
	} else if len(methods) > 0 && !slices.Contains(methods, asked.TokenEndpointAuthMethod) {
		asked.TokenEndpointAuthMethod = "none"
	}
	registered, err := oauthex.RegisterClient(ctx, issuer.RegistrationEndpoint, asked, client)
	if err != nil {
		return err
	}
	if found.ClientID = registered.ClientID; cmp.Or(registered.TokenEndpointAuthMethod, asked.TokenEndpointAuthMethod) != "none" {
		found.ClientSecret = registered.ClientSecret
	}
	return nil
}

// findResource reads a server's protected-resource metadata, from where its 401 points or from the well-known places.
func findResource(ctx context.Context, client *http.Client, address string) (*oauthex.ProtectedResourceMetadata, []string, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, nil, err
	}
	challenge, err := challengeOf(ctx, client, address)
	if err != nil {
		return nil, nil, err
	}
	origin := parsed.Scheme + "://" + parsed.Host
	wellKnown := origin + "/.well-known/oauth-protected-resource"
	err = errors.New("the server publishes no protected-resource metadata")
	for _, place := range []string{challenge["resource_metadata"], wellKnown + strings.TrimRight(parsed.EscapedPath(), "/"), wellKnown} {
		// The metadata must be about this server, or about its whole origin.
		for _, about := range []string{address, origin, origin + "/"} {
			resource, failed := oauthex.GetProtectedResourceMetadata(ctx, place, about, client)
			if failed == nil && resource != nil && len(resource.AuthorizationServers) > 0 {
				if scopes := strings.Fields(challenge["scope"]); len(scopes) > 0 {
					return resource, scopes, nil
				}
				return resource, resource.ScopesSupported, nil
			}
			if refusal, ok := errors.AsType[*tool.Error](failed); ok && place != "" {
				err = refusal
			}
		}
	}
	return nil, nil, err
}

// challengeOf returns the parameters of the bearer challenge with which a server answers a stranger.
func challengeOf(ctx context.Context, client *http.Client, address string) (map[string]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address,
		strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"tools/list"}`))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	return mcpclient.Challenge(response), nil
}
