package rest

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/source/specimport"
	"github.com/toolcrib/toolcrib/internal/store"
)

// maxImportBody leaves room for the escapes that a spec gains as a JSON string.
const maxImportBody = 2 * openapi.MaxBytes

func (a *API) mountApplications() {
	type by = *access.Principal
	write := needs(access.Write)
	route(a, operation{pattern: "GET /api/v1/applications", id: "list_applications", summary: "List the imported APIs", scopes: needs(access.Read)},
		func(_ context.Context, by by, _ *struct{}) (list store.List[store.Application], err error) {
			list.Items, err = a.Imports.List(by.Organisation)
			return list, err
		})
	route(a, operation{pattern: "POST /api/v1/applications/preview", id: "preview_application", summary: "List the operations of a spec", scopes: write, maxBody: maxImportBody},
		func(ctx context.Context, by by, in *body[specimport.ImportRequest]) (*openapi.Outline, error) {
			return a.Imports.Preview(ctx, by.Organisation, in.Body)
		})
	route(a, operation{pattern: "POST /api/v1/applications/import", id: "import_application", summary: "Import a spec, or import it again and keep your edits", scopes: write, maxBody: maxImportBody},
		func(ctx context.Context, by by, in *struct {
			DryRun bool `query:"dry_run"`
			Body   specimport.ImportRequest
		}) (*specimport.ImportReport, error) {
			return a.Imports.Import(ctx, by.Organisation, by.Name, in.Body, in.DryRun)
		})
	action(a, operation{pattern: "DELETE /api/v1/applications/{name}", id: "delete_application", summary: "Forget an import; its tools stay", scopes: write},
		func(ctx context.Context, by by, in *Named) error {
			return a.Imports.Forget(ctx, by.Organisation, in.Name)
		})
}
