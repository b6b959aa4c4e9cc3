package rest

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/store"
)

func (a *API) mountConfig() {
	route(a, operation{pattern: "POST /api/v1/apply", id: "apply", summary: "Apply a config file, all of it or nothing",
		scopes: needs(access.Write), maxBody: configfile.MaxBytes}, a.apply)
	route(a, operation{
		pattern: "GET /api/v1/export", id: "export", summary: "Export every object, without secrets", scopes: needs(access.Read),
	}, a.export)
}

// Applied is what applying a file changed, or would change.
type Applied struct {
	Changes     []store.Change       `json:"changes"`
	Withdraws   int                  `json:"withdraws,omitzero" doc:"In a dry run: the open approvals whose calls would send something else, and so be withdrawn."`
	BrokenTests []catalog.TestResult `json:"broken_tests,omitempty" doc:"In a dry run: the tests for which the change would be refused."`
}

func (a *API) apply(ctx context.Context, by *access.Principal, in *struct {
	DryRun bool `query:"dry_run"`
	Forcible
	catalog.Pruning
	Body catalog.Document
}) (Applied, error) {
	in.DeleteData = in.DeleteData || in.DryRun // which counts what would be lost
	edit := func(draft *catalog.Draft) error {
		draft.Force = in.Force
		return draft.Apply(&in.Body, in.Pruning)
	}
	if in.DryRun {
		return a.planned(ctx, by, edit)
	}
	edits, next, err := a.Catalog.Change(ctx, by.Organisation, by.Name, madeBy(by, edit))
	if err == nil {
		a.MCPSync.TakeIn(ctx, next)
	}
	return Applied{Changes: catalog.Changes(edits)}, err
}

func (a *API) planned(ctx context.Context, by *access.Principal, edit func(*catalog.Draft) error) (Applied, error) {
	draft, err := a.Catalog.Plan(ctx, by.Organisation, by.Name, madeBy(by, edit))
	if err == nil {
		err = draft.CheckAllowed()
	}
	if err != nil {
		return Applied{}, err
	}
	outdated, err := a.Pipeline.Outdated(draft.Snapshot())
	return Applied{Changes: catalog.Changes(draft.Edits), Withdraws: len(outdated), BrokenTests: draft.BrokenTests}, err
}

func (a *API) export(_ context.Context, by *access.Principal, in *struct {
	Variables bool `query:"variables" doc:"Write [secret:NAME] for each secret."`
}) (*catalog.Document, error) {
	snapshot, err := a.Catalog.Snapshot(by.Organisation)
	if err != nil {
		return nil, err
	}
	return snapshot.Export(in.Variables), nil
}
