package rest

import (
	"cmp"
	"context"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/source/mcpsync"
	"github.com/toolcrib/toolcrib/internal/tool"
)

func (a *API) mountMCPServers() {
	write := needs(access.Write)
	route(a, operation{pattern: "POST /api/v1/mcp_servers/{name}/discover", id: "discover_mcp_tools", summary: "Ask a server for its tools now", scopes: write}, a.discover)
	route(a, operation{pattern: "POST /api/v1/mcp_servers/{name}/oauth", id: "set_up_mcp_oauth", summary: "Give a server a connection to the OAuth that it publishes", scopes: write}, a.setUpOAuth)
	action(a, operation{pattern: "POST /api/v1/tools/{name}/accept", id: "accept_tool_change", summary: "Accept what a tool's MCP server or worker offers now", scopes: write}, a.acceptChange)
}

// OfferedTool is one of a server's tools. To pick it, create a tool of this suggested_name with mcp: {server, tool: name, pinned: offer}.
type OfferedTool struct {
	Name            string        `json:"name"`
	Offer           tool.MCPOffer `json:"offer"`
	SuggestedName   string        `json:"suggested_name"`
	SuggestedSafety tool.Safety   `json:"suggested_safety" enum:"safe_read,write_safe,destructive" doc:"From the server's own hints, which may be false."`
	PickedAs        []string      `json:"picked_as"`
}

// Discovered is a server's tools, or why they could not be listed.
type Discovered struct {
	Tools []OfferedTool `json:"tools"`
	Error *tool.Error   `json:"error,omitzero"`
}

func (a *API) discover(ctx context.Context, by *access.Principal, in *struct {
	Named
	Body *ForUser
}) (found Discovered, err error) {
	caller, err := cmp.Or(in.Body, &ForUser{}).caller(a, by)
	if err != nil {
		return found, err
	}
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return found, err
	}
	server, err := snapshot.Find(catalog.MCPServers, in.Name)
	if err != nil {
		return found, err
	}
	listed, failure := a.MCPSync.List(ctx, snapshot, server, caller)
	if failure != nil {
		return Discovered{Error: failure}, nil
	}
	picked := map[string][]string{}
	for _, entry := range snapshot.List(catalog.Tools) {
		if source := entry.Spec.(*tool.Definition).MCP; source != nil && source.Server == in.Name {
			picked[source.Tool] = append(picked[source.Tool], entry.Name())
		}
	}
	for _, l := range listed {
		found.Tools = append(found.Tools, OfferedTool{l.Name, l.Offer, tool.LegalName(in.Name + "_" + l.Name), l.Offer.Suggested(), picked[l.Name]})
	}
	_, err = a.MCPSync.Compare(ctx, by.Organisation, server, listed)
	return found, err
}

func (a *API) setUpOAuth(ctx context.Context, by *access.Principal, in *struct {
	Named
	Body mcpsync.OAuthSetup
}) (Connected, error) {
	server, err := a.find(by, catalog.MCPServers, in.Name)
	if err != nil {
		return Connected{}, err
	}
	name, err := a.MCPSync.SetUpOAuth(ctx, by.Organisation, by.Name, server, in.Body)
	return Connected{name}, err
}

func (a *API) acceptChange(ctx context.Context, by *access.Principal, in *Conditional) error {
	return a.change(ctx, by, catalog.Tools, in, (*catalog.Draft).Accept)
}
