package rest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/model/toolformat"
	"github.com/toolcrib/toolcrib/internal/run/selection"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func (a *API) mountBinding() {
	read, write := needs(access.Read), needs(access.Write)
	route(a, operation{
		pattern: "POST /api/v1/agents/{agent}/bind", id: "bind", summary: "Get the tools that a model should see", scopes: needs(access.Call),
	}, a.bind)
	route(a, operation{pattern: "GET /api/v1/tools/{name}/embeddings", id: "list_tool_embeddings",
		summary: "Get a tool's state with each embedding provider", scopes: read}, a.toolEmbeddings)
	action(a, operation{
		pattern: "POST /api/v1/tools/{name}/embeddings", id: "reembed_tool", summary: "Embed a tool again", scopes: write,
	}, a.reembedTool)
	route(a, operation{pattern: "GET /api/v1/embeddings", id: "get_embedding_progress",
		summary: "Count embedded, failed and pending tools for each provider", scopes: read}, a.embeddingProgress)
	action(a, operation{
		pattern: "POST /api/v1/embeddings", id: "reembed_failed", summary: "Embed again every tool that failed", scopes: write,
	}, a.reembedFailed)
	route(a, operation{pattern: "GET /api/v1/learned_requests", id: "list_learned_requests",
		summary: "List the requests that selection has learned", scopes: read}, a.listLearned)
	action(a, operation{
		pattern: "DELETE /api/v1/learned_requests", id: "erase_learned_requests", summary: "Erase the matching learned requests", scopes: write,
	}, a.eraseLearned)
}

// BindRequest asks which tools a model should see.
type BindRequest struct {
	access.Acting
	Message string `json:"message,omitzero" doc:"The user's message, for selection."`
	Format  string `json:"format,omitzero" enum:"openai,openai_responses,anthropic,gemini"`

	Current        bool `json:"current,omitzero" doc:"Keep what the conversation has bound, with what search_tools added, and select only if there is nothing."`
	IncludeUnbound bool `json:"include_unbound,omitzero" doc:"Fill unbound_tools, for a framework that must know every tool in advance."`
}

// Bound is the tools for one model call.
type Bound struct {
	Tools        []jsonvalue.Raw `json:"tools" doc:"Each is {name, description, input_schema, safety, connect?}, or the provider's own shape."`
	UnboundTools []jsonvalue.Raw `json:"unbound_tools,omitempty"`
	Connect      []*tool.Connect `json:"connect,omitempty" doc:"The accounts that the user must connect before some of the tools work."`
	Unbound      []string        `json:"unbound" doc:"Tools that search_tools can bind."`
	Withheld     []tool.Withheld `json:"withheld"`
	Instructions string          `json:"instructions,omitzero" doc:"For the model's system prompt: what is bound, and how to bind the rest."`
	Warning      string          `json:"warning,omitzero"`
}

func (a *API) bind(ctx context.Context, by *access.Principal, in *struct {
	OfAgent
	Body *BindRequest
}) (*Bound, error) {
	var request BindRequest
	if in.Body != nil {
		request = *in.Body
	}
	if err := fault.OneOf(request.Format, toolformat.Formats...); err != nil {
		return nil, fault.Under("format", err)
	}
	caller, err := a.caller(by, in.Agent, tool.ChannelREST, request.Acting, false)
	if err != nil {
		return nil, err
	}
	if err := a.Pipeline.Hear(ctx, caller, request.Message); err != nil {
		return nil, err
	}
	b, err := a.Selection.Bind(ctx, selection.Request{
		Caller: caller, Message: request.Message, Format: request.Format, Current: request.Current,
	})
	if err != nil {
		return nil, err
	}
	bound := &Bound{Unbound: b.Unbound, Withheld: b.Withheld, Instructions: b.Instructions(), Warning: b.Warning}
	agent, err := a.Catalog.AgentOf(caller)
	if err != nil {
		return nil, err
	}
	links, err := a.Connections.Missing(ctx, agent.Snapshot, caller, b.Tools)
	if err != nil {
		return nil, err
	}
	bound.Connect = slices.SortedFunc(maps.Values(links), func(a, b *tool.Connect) int { return cmp.Compare(a.Connection, b.Connection) })
	for _, attachment := range b.Tools {
		declaration, err := declare(attachment, request.Format, links)
		if err != nil {
			return nil, err
		}
		bound.Tools = append(bound.Tools, declaration)
	}
	for _, name := range b.Unbound {
		if attachment := agent.Attachment(name); request.IncludeUnbound && attachment != nil {
			// One that the provider could not take is withheld once it is selected.
			if declaration, err := declare(attachment, request.Format, nil); err == nil {
				bound.UnboundTools = append(bound.UnboundTools, declaration)
			}
		}
	}
	return bound, nil
}

// declare adds nothing to a provider's own shape, as the provider would refuse it.
func declare(attachment *catalog.Attachment, format string, links map[string]*tool.Connect) (jsonvalue.Raw, error) {
	if format != "" {
		return attachment.Declare(format)
	}
	declared := struct {
		catalog.Declaration
		Safety  tool.Safety   `json:"safety"`
		Connect *tool.Connect `json:"connect,omitzero"`
	}{Declaration: catalog.Declaration{Name: attachment.Name, Description: attachment.Description, InputSchema: attachment.Visible}}
	if declared.Safety = attachment.Safety; attachment.Auth.EndUser {
		declared.Connect = links[attachment.Auth.Name]
	}
	return jsonvalue.Encode(declared), nil
}

func (a *API) toolEmbeddings(_ context.Context, by *access.Principal, in *Named) (list store.List[selection.EmbeddingState], err error) {
	list.Items, err = a.Selection.EmbeddingStates(by.Organisation, in.Name)
	return list, err
}

func (a *API) reembedTool(ctx context.Context, by *access.Principal, in *Named) error {
	entry, err := a.find(by, catalog.Tools, in.Name)
	if err != nil {
		return err
	}
	return a.Selection.Reembed(ctx, by.Organisation, entry.ID)
}

func (a *API) embeddingProgress(
	_ context.Context, by *access.Principal, _ *struct{},
) (list store.List[selection.EmbeddingProgress], err error) {
	list.Items, err = a.Selection.EmbeddingProgress(by.Organisation)
	return list, err
}

func (a *API) reembedFailed(ctx context.Context, by *access.Principal, _ *struct{}) error {
	return a.Selection.Reembed(ctx, by.Organisation, "")
}

// LearnedQuery picks learned requests.
type LearnedQuery struct {
	ID   string `query:"id"`
	Tool string `query:"tool"`
	User string `query:"user"`
}

func (a *API) learnedFilter(by *access.Principal, q LearnedQuery) (store.LearnedFilter, error) {
	filter := store.LearnedFilter{ID: q.ID, User: q.User}
	if q.Tool != "" {
		entry, err := a.find(by, catalog.Tools, q.Tool)
		if err != nil {
			return filter, err
		}
		filter.ToolID = entry.ID
	}
	return filter, nil
}

func (a *API) listLearned(_ context.Context, by *access.Principal, in *struct {
	Paging
	LearnedQuery
}) (store.List[store.LearnedRequest], error) {
	filter, err := a.learnedFilter(by, in.LearnedQuery)
	if err != nil {
		return store.List[store.LearnedRequest]{}, err
	}
	return a.Selection.Learned(by.Organisation, filter, in.page())
}

func (a *API) eraseLearned(ctx context.Context, by *access.Principal, in *struct {
	LearnedQuery
	All bool `query:"all" doc:"Needed when there is no other filter."`
}) error {
	if in.LearnedQuery == (LearnedQuery{}) && !in.All {
		return fault.At("all", "give an id, a tool or a user, or all=true to erase everything")
	}
	filter, err := a.learnedFilter(by, in.LearnedQuery)
	if err != nil {
		return err
	}
	return a.Selection.Erase(ctx, by.Organisation, filter)
}
