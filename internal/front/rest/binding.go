package rest

import (
	"context"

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
	route(a, operation{pattern: "POST /api/v1/agents/{agent}/bind", id: "bind", summary: "Get the tools that a model should see", scopes: needs(access.Call)}, a.bind)
	route(a, operation{pattern: "GET /api/v1/tools/{name}/embeddings", id: "list_tool_embeddings", summary: "Get a tool's state with each embedding provider", scopes: read}, a.toolEmbeddings)
	action(a, operation{pattern: "POST /api/v1/tools/{name}/embeddings", id: "reembed_tool", summary: "Embed a tool again", scopes: write}, a.reembedTool)
	route(a, operation{pattern: "GET /api/v1/embeddings", id: "get_embedding_progress", summary: "Count embedded, failed and pending tools for each provider", scopes: read}, a.embeddingProgress)
	action(a, operation{pattern: "POST /api/v1/embeddings", id: "reembed_failed", summary: "Embed again every tool that failed", scopes: write}, a.reembedFailed)
	route(a, operation{pattern: "GET /api/v1/learned_requests", id: "list_learned_requests", summary: "List the requests that selection has learned", scopes: read}, a.listLearned)
	action(a, operation{pattern: "DELETE /api/v1/learned_requests", id: "erase_learned_requests", summary: "Erase the matching learned requests", scopes: write}, a.eraseLearned)
}

// BindRequest asks which tools a model should see.
type BindRequest struct {
	access.Acting
	Message string `json:"message,omitzero" doc:"The user's message, for selection."`
	Format  string `json:"format,omitzero" enum:"openai,openai_responses,anthropic,gemini"`
}

// Bound is the tools for one model call.
type Bound struct {
	Tools        []jsonvalue.Raw `json:"tools" doc:"Each is {name, description, input_schema}, or the provider's own shape."`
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
	b, err := a.Selection.Bind(ctx, selection.Request{Caller: caller, Message: request.Message, Format: request.Format})
	if err != nil {
		return nil, err
	}
	bound := &Bound{Unbound: b.Unbound, Withheld: b.Withheld, Instructions: b.Instructions(), Warning: b.Warning}
	for _, attachment := range b.Tools {
		declaration, err := attachment.Declare(request.Format)
		if err != nil {
			return nil, err
		}
		bound.Tools = append(bound.Tools, declaration)
	}
	return bound, nil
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

func (a *API) embeddingProgress(_ context.Context, by *access.Principal, _ *struct{}) (list store.List[selection.EmbeddingProgress], err error) {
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
