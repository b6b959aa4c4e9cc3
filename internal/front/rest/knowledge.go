package rest

import (
	"cmp"
	"context"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/source/knowledge"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tooltype/retriever"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

func (a *API) mountKnowledge() {
	const base, documents = "/api/v1/knowledge_bases/{name}", "/api/v1/knowledge_bases/{name}/documents"
	read, write := needs(access.Read), needs(access.Write)
	route(a, operation{pattern: "GET /api/v1/knowledge_base_summaries", id: "list_knowledge_base_summaries",
		summary: "List all knowledge bases with their counts", scopes: read}, a.knowledgeSummaries)
	route(a, operation{
		pattern: "POST " + base + "/search", id: "search_knowledge_base", summary: "Search as a retriever does", scopes: read,
	}, a.searchKnowledge)
	action(a, operation{
		pattern: "POST " + base + "/embed", id: "embed_knowledge_base", summary: "Embed the passages that lack a vector", scopes: write,
	}, a.embedKnowledge)
	route(a, operation{
		pattern: "GET " + documents, id: "list_documents", summary: "List documents, with progress and failures", scopes: read,
	}, a.listDocuments)
	register(a, operation{
		pattern: "POST " + documents, id: "add_document", summary: "Add or replace a document: text, a URL or a file", scopes: write,
	}, a.addDocument)
	register(a, operation{
		pattern: "GET " + documents + "/{document}", id: "get_document", summary: "Get a document, waiting for it if asked", scopes: read,
	}, a.getDocument)
	route(a, operation{
		pattern: "GET " + documents + "/{document}/passages", id: "list_passages", summary: "List what was read from a document", scopes: read,
	}, a.listPassages)
	action(a, operation{
		pattern: "DELETE " + documents + "/{document}", id: "delete_document", summary: "Delete a document", scopes: write,
	}, a.deleteDocument)

	// The route reads its own body, which comes in two forms.
	a.huma.OpenAPI().Paths[documents].Post.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/json": {Schema: a.describe("", reflect.TypeFor[NewDocument]()).schema},
		"multipart/form-data": {Schema: &huma.Schema{Type: "object", Required: []string{"file"}, Properties: map[string]*huma.Schema{
			"file": {Type: "string", Format: "binary"}, "name": {Type: "string", Description: "The file's own name unless set."},
		}}},
	}}
}

func (a *API) knowledgeSummaries(_ context.Context, by *access.Principal, _ *struct{}) (list store.List[knowledge.Summary], err error) {
	list.Items, err = a.Knowledge.Summaries(by.Organisation)
	return list, err
}

// KnowledgeQuery is a search to try.
type KnowledgeQuery struct {
	Query      string `json:"query"`
	MaxResults int    `json:"max_results,omitzero" doc:"1 to 20; 5 unless set."`
}

func (a *API) searchKnowledge(ctx context.Context, by *access.Principal, in *struct {
	Named
	Body KnowledgeQuery
}) (retriever.Found, error) {
	var faults fault.Fields
	if faults.Nest("max_results", tool.CheckMaxResults(in.Body.MaxResults)); strings.TrimSpace(in.Body.Query) == "" {
		faults.Add("query", "is required")
	}
	if len(faults) > 0 {
		return retriever.Found{}, faults
	}
	base, err := a.Knowledge.Find(by.Organisation, in.Name)
	if err != nil {
		return retriever.Found{}, err
	}
	return a.Knowledge.Search(ctx, base, in.Body.Query, cmp.Or(in.Body.MaxResults, tool.DefaultResults))
}

func (a *API) embedKnowledge(ctx context.Context, by *access.Principal, in *Named) error {
	base, err := a.Knowledge.Find(by.Organisation, in.Name)
	if err != nil {
		return err
	}
	return a.Knowledge.Embed(ctx, base)
}

func (a *API) listDocuments(_ context.Context, by *access.Principal, in *struct {
	Named
	Paging
}) (list store.List[store.KnowledgeDocument], _ error) {
	base, err := a.Knowledge.Find(by.Organisation, in.Name)
	if err != nil {
		return list, err
	}
	return a.Knowledge.Documents(base, in.page())
}

func (a *API) addDocument(ctx context.Context, by *access.Principal, in *struct {
	Named
	Waiting
}) (*progress[*store.KnowledgeDocument], error) {
	base, err := a.Knowledge.Find(by.Organisation, in.Name)
	wait, waitErr := in.wait(defaultWait)
	if err = cmp.Or(err, waitErr); err != nil {
		return nil, err
	}
	addition, err := readAddition(visitOf(ctx))
	if err != nil {
		return nil, err
	}
	added, err := a.Knowledge.Add(ctx, base, addition)
	if err != nil {
		return nil, err
	}
	return a.awaitDocument(ctx, base, added.ID, wait)
}

// OfDocument is the path of a document.
type OfDocument struct {
	Named
	Document string `path:"document" doc:"Its id or its name."`
}

func (a *API) getDocument(ctx context.Context, by *access.Principal, in *struct {
	OfDocument
	Waiting
}) (*progress[*store.KnowledgeDocument], error) {
	base, err := a.Knowledge.Find(by.Organisation, in.Name)
	wait, waitErr := in.wait(0)
	if err = cmp.Or(err, waitErr); err != nil {
		return nil, err
	}
	return a.awaitDocument(ctx, base, in.Document, wait)
}

func (a *API) awaitDocument(
	ctx context.Context, base *knowledge.Base, idOrName string, wait time.Duration,
) (*progress[*store.KnowledgeDocument], error) {
	ctx, stop := a.untilStopping(ctx)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	d, err := a.Knowledge.Await(ctx, base, idOrName)
	if err != nil {
		return nil, err
	}
	return progressOf(d.Status.Finished(), d), nil
}

func (a *API) listPassages(_ context.Context, by *access.Principal, in *struct {
	OfDocument
	Paging
}) (list store.List[store.StoredPassage], _ error) {
	from, err := strconv.ParseUint(cmp.Or(in.Cursor, "0"), 10, 31)
	if err != nil {
		return list, fault.At("cursor", "is not one that this list gave")
	}
	base, err := a.Knowledge.Find(by.Organisation, in.Name)
	if err != nil {
		return list, err
	}
	return a.Knowledge.Passages(base, in.Document, int(from), in.Limit)
}

func (a *API) deleteDocument(ctx context.Context, by *access.Principal, in *OfDocument) error {
	base, err := a.Knowledge.Find(by.Organisation, in.Name)
	if err != nil {
		return err
	}
	return a.Knowledge.Delete(ctx, base, in.Document)
}
