package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// request is a client's wish to be signed in.
type request struct {
	client                     *client
	redirect, state, challenge string
	// agent is empty if the client names no resource, as those from before June 2025 do not.
	organisation, agent string
}

var s256Challenge = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

// parse checks a request as far as it can without I/O. Its errors are [*oidc.Error].
func (s *Server) parse(query url.Values) (r request, err error) {
	for name, values := range query {
		if len(values) > 1 {
			return r, oidc.ErrInvalidRequest().WithDescription("%.50s is given more than once", name)
		}
	}
	r = request{
		redirect: query.Get("redirect_uri"), state: query.Get("state"), challenge: query.Get("code_challenge"),
		organisation: access.DefaultOrganisation,
	}
	if r.client, err = clientOf(query.Get("client_id"), r.redirect); err != nil {
		return r, oidc.ErrInvalidClient().WithDescription("%v", err)
	}
	if err := cmp.Or(r.checkRedirect(), op.ValidateAuthReqResponseType(r.client, oidc.ResponseType(query.Get("response_type")))); err != nil {
		return r, err
	}
	if query.Get("code_challenge_method") != string(oidc.CodeChallengeMethodS256) || !s256Challenge.MatchString(r.challenge) {
		return r, oidc.ErrInvalidRequest().WithDescription("PKCE is required: send code_challenge, with code_challenge_method S256")
	}
	if resource := query.Get("resource"); resource != "" {
		r.organisation, r.agent, err = s.agentAt(resource)
	}
	return r, err
}

func (r request) checkRedirect() error {
	return op.ValidateAuthReqRedirectURI(r.client, r.redirect, oidc.ResponseTypeCode)
}

// agentAt reads a resource indicator, which is an agent's MCP address.
func (s *Server) agentAt(resource string) (organisation, agent string, err error) {
	path, ours := strings.CutPrefix(strings.TrimSuffix(resource, "/"), s.PublicURL+"/mcp/")
	organisation, agent, named := strings.Cut(path, "/")
	if !named {
		organisation, agent = access.DefaultOrganisation, path
	}
	if !ours || meta.CheckName(organisation) != nil || meta.CheckName(agent) != nil {
		return "", "", oidc.ErrInvalidTarget().WithDescription("resource must be an agent's address, such as %s/mcp/AGENT", s.PublicURL)
	}
	return organisation, agent, nil
}

// Question is what the consent page shows.
type Question struct {
	Client      string   `json:"client" doc:"The name that the client gives itself, which nobody has checked."`
	Publisher   string   `json:"publisher,omitzero" doc:"The host of its metadata document, if it has one."`
	Destination string   `json:"destination" doc:"The host, or the app's scheme, that gets the access."`
	Local       bool     `json:"local" doc:"That is a program on the member's own device."`
	Agents      []string `json:"agents" doc:"The one that the client asks for, or else those that the member can choose from."`
}

// Ask checks the query of an authorization request for the member who has signed in.
func (s *Server) Ask(ctx context.Context, by *access.Principal, query string) (*Question, error) {
	r, agents, err := s.review(ctx, by, query)
	if err != nil {
		return nil, err
	}
	to, _ := url.Parse(r.redirect)
	_, loopback := op.HTTPLoopbackOrLocalhost(r.redirect)
	question := &Question{Client: r.client.title(), Destination: to.Host, Local: loopback}
	if to.Scheme != "http" && to.Scheme != "https" {
		question.Destination, question.Local = to.Scheme+":", true
	}
	if document, _ := url.Parse(r.client.id); r.client.hasDocument() {
		question.Publisher = document.Host
	}
	for _, agent := range agents {
		question.Agents = append(question.Agents, agent.Name())
	}
	return question, nil
}

func (c *client) title() string { return cmp.Or(c.Name, "An MCP client") }

// review returns the request, and the agents that the member could let it use.
func (s *Server) review(ctx context.Context, by *access.Principal, query string) (r request, agents []*catalog.Entry, err error) {
	values, err := url.ParseQuery(query)
	if err == nil {
		r, err = s.parse(values)
	}
	if err == nil && r.client.hasDocument() {
		if err := r.client.fetchDocument(ctx, s.Guard.Client(by.Organisation)); err != nil {
			return r, nil, fault.At("", "the client's metadata document cannot be used: %v", err)
		}
		err = r.checkRedirect()
	}
	if refusal, ok := errors.AsType[*oidc.Error](err); ok {
		err = errors.New(refusal.Description)
	}
	if err != nil {
		return r, nil, fault.Under("", err)
	}
	agents, err = s.agentsFor(by, r)
	return r, agents, err
}

func (s *Server) agentsFor(by *access.Principal, r request) ([]*catalog.Entry, error) {
	objects, err := s.Access.Objects(by.Organisation)
	switch {
	case err != nil:
		return nil, err
	case r.organisation != by.Organisation:
		return nil, fault.Forbidden.New("this agent is of the organisation %q, to which you are not signed in", r.organisation)
	case r.agent == "":
		agents := slices.DeleteFunc(objects.List(catalog.Agents), func(agent *catalog.Entry) bool { return by.MayUse(agent) != nil })
		if len(agents) == 0 {
			return nil, fault.Forbidden.New("no agent is open to you; ask an owner")
		}
		return agents, nil
	}
	agent := objects.Lookup(catalog.Agents, r.agent)
	if agent == nil {
		return nil, fault.NotFound.New("there is no agent named %q; check the address that you gave the client", r.agent)
	}
	return []*catalog.Entry{agent}, by.MayUse(agent)
}

// Answer returns where the browser goes back to: with a code for the agent or, if that is empty, with a refusal.
func (s *Server) Answer(ctx context.Context, by *access.Principal, query, agent string) (string, error) {
	r, agents, err := s.review(ctx, by, query)
	if err != nil {
		return "", err
	}
	response := struct {
		Code   string `schema:"code,omitempty"`
		Error  string `schema:"error,omitempty"`
		State  string `schema:"state,omitempty"`
		Issuer string `schema:"iss"`
	}{State: r.state, Issuer: s.PublicURL}
	switch i := slices.IndexFunc(agents, func(entry *catalog.Entry) bool { return entry.Name() == agent }); {
	case agent == "":
		response.Error = string(oidc.AccessDenied)
	case i < 0:
		return "", fault.At("agent", "is not one that this request is for")
	default:
		response.Code, err = s.Access.IssueCode(ctx, by, store.OAuthToken{
			ClientID: tool.Digest(r.client.id), ClientName: r.client.title(), Agent: agents[i].Ref, RedirectURI: r.redirect, Challenge: r.challenge,
		})
	}
	if err != nil {
		return "", err
	}
	return op.AuthResponseURL(r.redirect, oidc.ResponseTypeCode, oidc.ResponseModeQuery, response, oidc.NewEncoder())
}
