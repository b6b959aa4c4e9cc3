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
	Changes   []store.Change `json:"changes"`
	Withdraws int            `json:"withdraws,omitzero" doc:"In a dry run: the open approvals whose calls would send something else, and so be withdrawn."`
}

func (a *API) apply(ctx context.Context, by *access.Principal, in *struct {
	DryRun bool `query:"dry_run"`
	catalog.Pruning
	Body catalog.Document
}) (Applied, error) {
	in.DeleteData = in.DeleteData || in.DryRun // which counts what would be lost
	edit := func(draft *catalog.Draft) error { return draft.Apply(&in.Body, in.Pruning) }
	if in.DryRun {
		return a.planned(ctx, by, edit)
	}
	edits, _, err := a.Catalog.Change(ctx, by.Organisation, by.Name, edit)
	return Applied{Changes: catalog.Changes(edits)}, err
}

func (a *API) planned(ctx context.Context, by *access.Principal, edit func(*catalog.Draft) error) (Applied, error) {
	edits, next, err := a.Catalog.Plan(ctx, by.Organisation, by.Name, edit)
	if err != nil {
		return Applied{}, err
	}
	outdated, err := a.Pipeline.Outdated(next)
	return Applied{Changes: catalog.Changes(edits), Withdraws: len(outdated)}, err
}

func (a *API) export(_ context.Context, by *access.Principal, _ *struct{}) (*catalog.Document, error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return nil, err
	}
	return snapshot.Export(), nil
}
