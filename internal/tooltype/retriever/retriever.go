// Package retriever is the tool type that searches a knowledge base.
package retriever

import (
	"context"
	"errors"
	"log/slog"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Found is the result of a search.
type Found struct {
	Passages []Passage `json:"passages" doc:"The best first."`
	Warning  string    `json:"warning,omitzero"`
}

// Passage is a piece of a document that matched.
type Passage struct {
	Source  string  `json:"source" doc:"The document's name."`
	URL     string  `json:"url,omitzero"`
	Heading string  `json:"heading,omitzero"`
	Page    int     `json:"page,omitzero"`
	Score   float64 `json:"score" doc:"As a share of the best passage's."`
	Text    string  `json:"text"`
}

// Search returns the best passages of one of an organisation's knowledge bases.
type Search func(ctx context.Context, organisation string, in *tool.Retriever, query string) (Found, error)

// Compiler returns the compiler of retrievers.
func Compiler(search Search) tool.Compiler {
	return func(organisation string, definition *tool.Definition) (tool.Executor, error) {
		return request{search: search, organisation: organisation, Retriever: definition.Retriever}, nil
	}
}

// request is also the executor, which has no query yet.
type request struct {
	*tool.Retriever
	search              Search
	organisation, query string
}

func (request) Needs() tool.Needs { return tool.Needs{} }

func (r request) Prepare(invocation tool.Invocation) (tool.Request, error) {
	r.query, _ = invocation.Arguments["query"].(string)
	return r, nil
}

func (r request) Preview() tool.Preview {
	return tool.Preview{Method: "SEARCH", URL: r.KnowledgeBase, Body: r.query}
}

func (r request) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	found, err := r.search(ctx, r.organisation, r.Retriever, r.query)
	if err == nil {
		return tool.Result{Content: jsonvalue.Encode(found), JSON: true}, nil
	}
	failure := &tool.Failure{
		Code: tool.UpstreamUnreachable, Message: "the knowledge base could not be searched just now", Delivery: tool.Unsent, Transient: true,
	}
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		failure.Message = refusal.Message
	} else {
		slog.Error("a knowledge base could not be searched", "error", err)
	}
	return tool.Result{}, failure
}
