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
	a.mountMCPImport()
	write := needs(access.Write)
	route(a, operation{
		pattern: "POST /api/v1/mcp_servers/{name}/discover", id: "discover_mcp_tools", summary: "Ask a server for its tools now", scopes: write,
	}, a.discover)
	route(a, operation{pattern: "POST /api/v1/mcp_servers/{name}/oauth", id: "set_up_mcp_oauth",
		summary: "Give a server a connection to the OAuth that it publishes", scopes: write}, a.setUpOAuth)
	route(a, operation{
		pattern: "POST /api/v1/mcp_servers/{name}/accept", id: "accept_mcp_offers",
		summary: "Make tools of all that a server has added", scopes: write,
	}, a.acceptOffers)
	route(a, operation{
		pattern: "POST /api/v1/questions/{id}/answer", id: "answer_question", summary: "Answer what an MCP server asks in a call",
		scopes: needs(access.Call, access.Approve, access.Write),
	}, a.answerQuestion)
	action(a, operation{pattern: "POST /api/v1/tools/{name}/accept", id: "accept_tool_change",
		summary: "Accept what a tool's MCP server or worker offers now", scopes: write}, a.acceptChange)
}

// OfferedTool is something that a server offers. To pick it, create a tool of this suggested_name with mcp: {server, …item, pinned: offer}.
type OfferedTool struct {
	Name            string        `json:"name"`
	Item            tool.MCPItem  `json:"item"`
	Offer           tool.MCPOffer `json:"offer"`
	SuggestedName   string        `json:"suggested_name"`
	SuggestedSafety tool.Safety   `json:"suggested_safety" enum:"safe_read,write_safe,destructive" doc:"From the server's own hints, which may be false."`
	PickedAs        []string      `json:"picked_as"`
}

// Discovered is a server's offers, or why they could not be listed.
type Discovered struct {
	Tools        []OfferedTool `json:"tools"`
	Others       []OfferedTool `json:"others" doc:"Its prompts, and one entry for all its resources."`
	Instructions string        `json:"instructions,omitzero"`
	Digest       string        `json:"digest,omitzero" doc:"Lets accept take just these offers."`
	Error        *tool.Error   `json:"error,omitzero"`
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
	picked := map[tool.MCPItem][]string{}
	for _, entry := range snapshot.ToolsOf(in.Name) {
		item := entry.Spec.(*tool.Definition).MCP.MCPItem
		picked[item] = append(picked[item], entry.Name())
	}
	found.Instructions, found.Digest = listed.Instructions, listed.Digest()
	for _, l := range listed.Items {
		offered := OfferedTool{cmp.Or(l.Tool, l.Prompt, "resources"), l.MCPItem, l.Offer, l.NameAt(in.Name), l.Offer.Suggested(),
			picked[l.MCPItem]}
		if l.Tool != "" {
			found.Tools = append(found.Tools, offered)
		} else {
			offered.SuggestedSafety = tool.SafeRead
			found.Others = append(found.Others, offered)
		}
	}
	_, err = a.MCPSync.Compare(ctx, by.Organisation, server, listed)
	return found, err
}

// Acceptance says as whom a server is asked for its offers, and which they must be.
type Acceptance struct {
	ForUser
	Digest string `json:"digest,omitzero" doc:"From discover. Nothing is accepted if the offers have changed since."`
}

func (a *API) acceptOffers(ctx context.Context, by *access.Principal, in *struct {
	Named
	Body *Acceptance
}) (Applied, error) {
	asked := cmp.Or(in.Body, &Acceptance{})
	caller, err := asked.caller(a, by)
	if err != nil {
		return Applied{}, err
	}
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return Applied{}, err
	}
	server, err := snapshot.Find(catalog.MCPServers, in.Name)
	if err != nil {
		return Applied{}, err
	}
	edits, err := a.MCPSync.Accept(ctx, snapshot, server, caller, by.Name, asked.Digest)
	return Applied{Changes: catalog.Changes(edits)}, err
}

func (a *API) answerQuestion(ctx context.Context, by *access.Principal, in *struct {
	Identified
	Waiting
	Body tool.QuestionAnswer
}) (*tool.Call, error) {
	wait, err := in.wait(defaultWait)
	if err != nil {
		return nil, err
	}
	callID, err := a.Pipeline.AnswerQuestion(ctx, deciderOf(by), in.ID, in.Body)
	if err != nil {
		return nil, err
	}
	return a.answeredCall(ctx, by, callID, wait)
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
