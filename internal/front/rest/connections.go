package rest

import (
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/auth/connection"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/source/connector"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func (a *API) mountConnections() {
	read, write, forUser := needs(access.Read), needs(access.Write), needs(access.Write, access.Call)
	route(a, operation{
		pattern: "GET /api/v1/connection_states", id: "list_connection_states", summary: "Say which connections are active", scopes: read,
	}, a.connectionStates)
	route(a, operation{pattern: "POST /api/v1/connections/{name}/link", id: "make_connect_link",
		summary: "Make the link at which a user, or with the write scope a builder, connects", scopes: forUser}, a.connectLink)
	route(a, operation{pattern: "POST /api/v1/connections/confirm", id: "confirm_connection",
		summary: "Confirm the code that a user's connecting ended with", scopes: forUser}, a.confirmConnection)
	route(a, operation{
		pattern: "GET /api/v1/connections/{name}/users", id: "list_connected_users", summary: "List the users who have connected", scopes: read,
	}, a.connectedUsers)
	action(a, operation{pattern: "DELETE /api/v1/connections/{name}/users/{user}",
		id: "revoke_user_connection", summary: "Forget a user's credentials", scopes: forUser}, a.revokeUser)
	route(a, operation{
		pattern: "GET /api/v1/connectors", id: "list_connectors", summary: "List the ready-made apps and their actions", scopes: read,
	}, a.connectors)
	route(a, operation{pattern: "POST /api/v1/connectors/{name}/lookups/{lookup}", id: "look_up",
		summary: "Fetch the values that an action's input can take", scopes: write}, a.lookUp)
}

func (a *API) connectionStates(_ context.Context, by *access.Principal, _ *struct{}) (list store.List[connection.State], err error) {
	list.Items, err = a.Connections.States(by.Organisation)
	return list, err
}

// ForUser names the end user that the key vouches for.
type ForUser struct {
	User tool.User `json:"user,omitzero"`
}

func (f ForUser) caller(a *API, by *access.Principal) (*tool.Caller, error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return nil, err
	}
	anyAgent := *by
	anyAgent.Agent = ""
	return anyAgent.Caller(snapshot, "", tool.ChannelREST, access.Acting{User: f.User}, false)
}

func (a *API) connectLink(ctx context.Context, by *access.Principal, in *struct {
	Named
	Body ForUser
}) (*tool.Connect, error) {
	if err := by.NeedAllAgents(); err != nil {
		return nil, err
	}
	caller, err := in.Body.caller(a, by)
	if err == nil && caller.User.ID == "" {
		err = by.Need(access.Write)
	}
	if err != nil {
		return nil, err
	}
	entry, err := a.find(by, catalog.Connections, in.Name)
	if err != nil {
		return nil, err
	}
	link, err := a.Connections.Link(ctx, entry, caller)
	return &tool.Connect{Connection: in.Name, URL: link}, err
}

// ConnectCode is what a user's connecting ends with.
type ConnectCode struct {
	Code string `json:"code"`
}

// Confirmation is a code, and the user who brought it.
type Confirmation struct {
	ConnectCode
	ForUser
}

// Connected names the connection that a user now has.
type Connected struct {
	Connection string `json:"connection"`
}

// confirmConnection is open to a key that is tied to an agent, which gets links only from that agent's calls.
func (a *API) confirmConnection(ctx context.Context, by *access.Principal, in *body[Confirmation]) (Connected, error) {
	caller, err := in.Body.caller(a, by)
	if err != nil {
		return Connected{}, err
	}
	name, err := a.Connections.Confirm(ctx, caller, in.Body.Code)
	return Connected{name}, err
}

func (a *API) confirmAsVisitor(ctx context.Context, _ *access.Principal, in *struct {
	OfApp
	Body ConnectCode
}) (Connected, error) {
	caller, err := visitOf(ctx).visitor.In("")
	if err != nil {
		return Connected{}, err
	}
	name, err := a.Connections.Confirm(ctx, caller, in.Body.Code)
	return Connected{name}, err
}

func (a *API) connectedUsers(_ context.Context, by *access.Principal, in *struct {
	Named
	Paging
}) (store.List[connection.UserConnection], error) {
	entry, err := a.find(by, catalog.Connections, in.Name)
	if err != nil {
		return store.List[connection.UserConnection]{}, err
	}
	return a.Connections.Users(by.Organisation, entry, in.page())
}

func (a *API) revokeUser(ctx context.Context, by *access.Principal, in *struct {
	Named
	User     string `path:"user"`
	UserPool string `query:"user_pool"`
}) error {
	if err := by.NeedAllAgents(); err != nil {
		return err
	}
	caller, err := ForUser{tool.User{ID: in.User, Pool: in.UserPool}}.caller(a, by)
	if err != nil {
		return err
	}
	entry, err := a.find(by, catalog.Connections, in.Name)
	if err != nil {
		return err
	}
	return a.Connections.Revoke(ctx, by.Organisation, by.Name, entry, caller.User)
}

func (a *API) connectors(context.Context, *access.Principal, *struct{}) (store.List[*connector.Connector], error) {
	return store.List[*connector.Connector]{Items: connector.All()}, nil
}

// LookupRequest asks for one page of options.
type LookupRequest struct {
	Connection string        `json:"connection"`
	BaseURL    string        `json:"base_url,omitzero"`
	Inputs     jsonvalue.Raw `json:"inputs,omitempty" doc:"The values chosen so far."`
	Cursor     string        `json:"cursor,omitzero"`
}

// Options is a page of values, or why there is none.
type Options struct {
	store.List[connector.Option]
	Error *tool.Error `json:"error,omitzero"`
}

func (a *API) lookUp(ctx context.Context, by *access.Principal, in *struct {
	Named
	Lookup string `path:"lookup"`
	Body   LookupRequest
}) (options Options, err error) {
	app, err := connector.Find(in.Name)
	if err != nil {
		return options, fault.NotFound.New("the connector %v", err)
	}
	lookup, definition, err := app.LookupTool(in.Lookup, in.Body.BaseURL, tool.Auth{Type: tool.AuthConnection, Name: in.Body.Connection})
	if err != nil {
		return options, err
	}
	arguments, err := lookup.Arguments(in.Body.Inputs, in.Body.Cursor)
	if err != nil {
		return options, fault.Under("inputs", err)
	}
	request := pipeline.Request{Tool: definition.Name, Arguments: arguments, Wait: time.Minute}
	if request.Draft, err = a.Catalog.Preview(by.Organisation, definition); err != nil {
		return options, err
	}
	if request.Caller, err = a.caller(by, "", tool.ChannelTest, access.Acting{}, false); err != nil {
		return options, err
	}
	call, err := a.Pipeline.Call(ctx, request)
	if err != nil {
		return options, err
	}
	if options.Error = call.Error; call.Error == nil {
		if options.Items, options.NextCursor, err = lookup.Read([]byte(call.Content), in.Body.Cursor); err != nil {
			options.Error = tool.UpstreamError.Errorf("the reply is not the list that %s should give", app.Title)
		}
	}
	return options, nil
}
