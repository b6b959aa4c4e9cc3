package rest

import (
	"context"
	"net/http"
	"slices"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/auth/oauth"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// mountSelf adds what members do as themselves, whatever their role.
func (a *API) mountSelf() {
	type by = *access.Principal
	own := func(pattern, id, summary string) operation {
		return operation{pattern: pattern, id: id, summary: summary, scopes: needs(access.Self)}
	}
	route(a, own("GET /api/v1/me", "get_own_agents", "List your agents, and the accounts that they act with"), a.ownAgents)
	route(a, own("GET /api/v1/me/calls", "list_own_calls", "List your calls"), asUser(a.listCalls))
	route(a, own("GET /api/v1/me/approvals", "list_own_approvals", "List the approvals of your calls"), asUser(a.listApprovals))
	route(a, own("GET /api/v1/me/remembered_approvals", "list_own_remembered", "List what you always allow"), asUser(a.listRemembered))
	action(a, own("DELETE /api/v1/me/remembered_approvals/{id}", "forget_own_approval", "Be asked about a tool again"),
		func(ctx context.Context, by by, in *Identified) error { return a.forget(ctx, by.AsUser(), in) })
	route(a, own("POST /api/v1/me/connections/{name}/link", "make_own_connect_link", "Make the link at which you connect"),
		asUser(a.connectLink))
	route(a, own("POST /api/v1/me/connections/confirm", "confirm_own_connection", "Confirm your code"), asUser(a.confirmConnection))
	action(a, own("DELETE /api/v1/me/connections/{name}", "revoke_own_connection", "Forget your credentials"),
		func(ctx context.Context, by by, in *Named) error {
			entry, err := a.find(by, catalog.Connections, in.Name)
			if err != nil {
				return err
			}
			return a.Connections.Revoke(ctx, by.Organisation, by.Name, entry, tool.UserOf(by.AsUser().Person()))
		})

	route(a, own("GET /api/v1/me/tokens", "list_own_tokens", "List your tokens and signed-in clients"),
		func(_ context.Context, by by, in *Paging) (store.List[store.Key], error) {
			return a.Access.Keys(by.Organisation, by.Member.ID, in.page())
		})
	create := own("POST /api/v1/me/tokens", "create_own_token", "Make a token that acts as you")
	create.status = http.StatusCreated
	route(a, create, func(ctx context.Context, by by, in *body[access.TokenRequest]) (*access.NewKey, error) {
		return a.Access.CreateToken(ctx, by, in.Body)
	})
	action(a, own("DELETE /api/v1/me/tokens/{id}", "revoke_own_token", "Revoke a token, or sign a client out"),
		func(ctx context.Context, by by, in *Identified) error {
			return a.Access.RevokeKey(ctx, by.AsUser(), in.ID)
		})

	route(a, own("POST /api/v1/consent/inspect", "inspect_consent", "Say what an MCP client asks for"),
		func(ctx context.Context, by by, in *body[Consent]) (*oauth.Question, error) {
			return a.OAuth.Ask(ctx, by, in.Body.Request)
		})
	route(a, own("POST /api/v1/consent", "consent", "Let an MCP client use an agent as you, or refuse"),
		func(ctx context.Context, by by, in *body[Consent]) (to Redirection, err error) {
			to.URL, err = a.OAuth.Answer(ctx, by, in.Body.Request, in.Body.Agent)
			return to, err
		})
}

// Consent is a member's answer to an MCP client.
type Consent struct {
	Request string `json:"request" doc:"The query of the authorization request."`
	Agent   string `json:"agent,omitzero" doc:"The one that it may use. Without one it is refused."`
}

type handler[I, O any] = func(context.Context, *access.Principal, *I) (O, error)

func asUser[I, O any](handle handler[I, O]) handler[I, O] {
	return func(ctx context.Context, by *access.Principal, in *I) (O, error) { return handle(ctx, by.AsUser(), in) }
}

// OwnAgent is an agent as its users see it.
type OwnAgent struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
}

// OwnAccount is a connection at which a member needs an account.
type OwnAccount struct {
	Connection string `json:"connection"`
	Connected  bool   `json:"connected"`
}

// OwnAgents is what a member can use.
type OwnAgents struct {
	Agents   []OwnAgent   `json:"agents"`
	Accounts []OwnAccount `json:"accounts"`
}

func (a *API) ownAgents(_ context.Context, by *access.Principal, _ *struct{}) (own OwnAgents, _ error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return own, err
	}
	var needed []string
	for _, entry := range snapshot.List(catalog.Agents) {
		agent, err := snapshot.AgentOrNone(entry.Ref, "")
		if err == nil && by.MayUse(entry) == nil {
			own.Agents, needed = append(own.Agents, OwnAgent{agent.Name, agent.Description}), append(needed, agent.PersonalConnections()...)
		}
	}
	for _, entry := range snapshot.List(catalog.Connections) {
		connected, err := a.Connections.Connected(by.Organisation, entry, by.AsUser().Person())
		if err != nil {
			return own, err
		}
		if slices.Contains(needed, entry.Name()) || connected {
			own.Accounts = append(own.Accounts, OwnAccount{entry.Name(), connected})
		}
	}
	return own, nil
}
