package rest

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/store"
)

func (a *API) mountConfig() {
	route(a, operation{pattern: "POST /api/v1/apply", id: "apply", summary: "Apply a config file, all of it or nothing", scopes: needs(access.Write), maxBody: configfile.MaxBytes}, a.apply)
	route(a, operation{pattern: "GET /api/v1/export", id: "export", summary: "Export every object, without secrets", scopes: needs(access.Read)}, a.export)
}

// Applied is what applying a file changed, or would change.
type Applied struct {
	Changes []store.Change `json:"changes"`
}

func (a *API) apply(ctx context.Context, by *access.Principal, in *struct {
	DryRun bool `query:"dry_run"`
	Prune  bool `query:"prune" doc:"Delete the objects that the file lacks."`
	Body   catalog.Document
}) (_ Applied, err error) {
	edit := func(draft *catalog.Draft) error { return draft.Apply(&in.Body, in.Prune) }
	var edits []catalog.Edit
	if in.DryRun {
		edits, err = a.Catalog.Plan(ctx, by.Organisation, by.Name, edit)
	} else {
		edits, _, err = a.Catalog.Change(ctx, by.Organisation, by.Name, edit)
	}
	return Applied{catalog.Changes(edits)}, err
}

func (a *API) export(_ context.Context, by *access.Principal, _ *struct{}) (*catalog.Document, error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return nil, err
	}
	return snapshot.Export(), nil
}
