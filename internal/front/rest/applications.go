package rest

import (
	"context"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/records"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/source/specimport"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// maxImportBody leaves room for the escapes that a spec gains as a JSON string.
const maxImportBody = 2 * openapi.MaxBytes

func (a *API) mountApplications() {
	type by = *access.Principal
	write := needs(access.Write)
	route(a, operation{
		pattern: "GET /api/v1/applications", id: "list_applications", summary: "List the imported APIs", scopes: needs(access.Read),
	},
		func(_ context.Context, by by, _ *struct{}) (list store.List[store.Application], err error) {
			list.Items, err = a.Imports.List(by.Organisation)
			return list, err
		})
	route(a, operation{pattern: "POST /api/v1/applications/preview", id: "preview_application",
		summary: "List the operations of a spec", scopes: write, maxBody: maxImportBody},
		func(ctx context.Context, by by, in *body[specimport.ImportRequest]) (*openapi.Outline, error) {
			return a.Imports.Preview(ctx, by.Organisation, in.Body)
		})
	register(a, operation{
		pattern: "POST /api/v1/applications/import", id: "import_application", summary: "Import a spec, or import it again and keep your edits",
		scopes: write, maxBody: maxImportBody, replies: []reply{
			a.describe("application/json", reflect.TypeFor[specimport.ImportReport]()), a.describe(eventStream, reflect.TypeFor[ImportEvent]()),
		},
	}, a.importSpec)
	action(a, operation{
		pattern: "DELETE /api/v1/applications/{name}", id: "delete_application", summary: "Forget an import; its tools stay", scopes: write,
	},
		func(ctx context.Context, by by, in *Named) error {
			return a.Imports.Forget(ctx, by.Organisation, in.Name)
		})
}

// ImportEvent is one message of an import's stream. The last has the result or the problem.
type ImportEvent struct {
	Progress *records.Progress        `json:"progress,omitzero"`
	Result   *specimport.ImportReport `json:"result,omitzero"`
	Problem  *Problem                 `json:"problem,omitzero"`
}

const importTick = 200 * time.Millisecond

func (a *API) importSpec(ctx context.Context, by *access.Principal, in *struct {
	DryRun bool   `query:"dry_run"`
	Accept string `header:"Accept" hidden:"true"`
	Body   specimport.ImportRequest
}) (*huma.StreamResponse, error) {
	var (
		meter  specimport.Meter
		report *specimport.ImportReport
	)
	run := func() (err error) {
		report, err = a.Imports.Import(ctx, by.Organisation, by.Name, in.Body, in.DryRun, &meter)
		return err
	}
	if !strings.Contains(in.Accept, eventStream) {
		err := run()
		return plainJSON(report), err
	}
	return a.stream(ctx, func(_ context.Context, send func([]sse) error) error {
		tell := func(event ImportEvent) error { return send([]sse{{data: string(jsonvalue.Encode(event))}}) }
		// The import holds locks, so it must not wait for a slow reader.
		ended := make(chan error, 1)
		go func() { ended <- fault.Contain(run) }()
		for ticks := time.Tick(importTick); ; {
			select {
			case err := <-ended:
				if err != nil {
					return tell(ImportEvent{Problem: problemOf(err)})
				}
				return tell(ImportEvent{Result: report})
			case <-ticks:
				done, total := meter.Read()
				if err := tell(ImportEvent{Progress: &records.Progress{Done: done, Total: total}}); err != nil {
					return err
				}
			}
		}
	}), nil
}
