// Package specimport imports an API's spec into an organisation, and again without losing the builder's edits.
package specimport

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// Service imports specs.
type Service struct {
	store   *store.Store
	guard   *outbound.Guard
	catalog *catalog.Catalog
	// turn lets one spec be in memory at a time, as a large one takes a gigabyte.
	turn chan struct{}
}

// New returns the service.
func New(db *store.Store, guard *outbound.Guard, objects *catalog.Catalog) *Service {
	return &Service{db, guard, objects, make(chan struct{}, 1)}
}

// List returns an organisation's imports, with the present names of their toolboxes and connections.
func (s *Service) List(organisation string) ([]store.Application, error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	imports, err := s.store.Applications(organisation)
	for i, a := range imports {
		imports[i].Toolbox = snapshot.NameOf(catalog.Toolboxes, a.ToolboxRef, cmp.Or(a.Toolbox, a.Name))
		imports[i].Connection = snapshot.NameOf(catalog.Connections, a.ConnectionRef, cmp.Or(a.Connection, a.Name))
		if a.AuthRef != "" {
			a.Auth.Name = snapshot.NameOf(catalog.Connections, a.AuthRef, a.Auth.Name)
		}
	}
	return imports, err
}

// Forget deletes an import, and leaves its tools.
func (s *Service) Forget(ctx context.Context, organisation, name string) error {
	return s.store.Write(ctx, func(tx *store.Tx) error { return tx.DeleteApplication(organisation, name) })
}

// earlier finds the import of a name or, failing that, the one whose toolbox has been given that name.
func (s *Service) earlier(organisation, name string) (store.Application, error) {
	imports, err := s.List(organisation)
	i := slices.IndexFunc(imports, func(a store.Application) bool { return a.Name == name })
	if i < 0 {
		i = slices.IndexFunc(imports, func(a store.Application) bool { return a.Toolbox == name })
	}
	if i < 0 {
		return store.Application{Name: name, Toolbox: name, Connection: name}, err
	}
	return imports[i], err
}

// ImportRequest says which spec to read, and what to take of it.
type ImportRequest struct {
	Spec    string     `json:"spec,omitzero" doc:"The text of an OpenAPI spec, a Postman collection or a GraphQL schema."`
	Format  Format     `json:"format,omitzero" enum:"openapi,postman,graphql" doc:"Told from the text or the URL unless set."`
	URL     string     `json:"url,omitzero" doc:"Where to fetch the spec, unless its text is given."`
	Name    string     `json:"name,omitzero" doc:"Of the import, its toolbox and its connection; from the title unless set."`
	BaseURL string     `json:"base_url,omitzero"`
	Tags    []string   `json:"tags,omitempty"`
	Methods []string   `json:"methods,omitempty"`
	Paths   []string   `json:"paths,omitempty" doc:"Prefixes."`
	Keys    []string   `json:"keys,omitempty" doc:"Operations, as the preview names them."`
	Force   bool       `json:"force,omitzero" doc:"Import even if that breaks a stored test."`
	Auth    *tool.Auth `json:"auth,omitzero" doc:"The new connection's auth; or none, end_user_token or an existing connection. The spec's own, without a secret, unless set."`
}

// ImportReport is what an import did, or would do.
type ImportReport struct {
	openapi.Outline
	Changes []store.Change `json:"changes"`
	Gone    []string       `json:"gone" doc:"Tools whose operation the spec no longer has. They are left in place."`
}

// Preview lists a spec's operations.
func (s *Service) Preview(ctx context.Context, organisation string, request ImportRequest) (outline *openapi.Outline, err error) {
	err = s.withSpec(ctx, organisation, request, func(spec []byte, options openapi.Options) (err error) {
		outline, err = request.Format.Preview(ctx, spec, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	as, err := s.earlier(organisation, outline.Name)
	if err != nil {
		return nil, err
	}
	before, err := s.store.Imported(organisation, as.Name)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	current := toolsByID(snapshot)
	for n, operation := range outline.Operations {
		earlier, known := before[operation.Key]
		outline.Operations[n].LeftOut = known && current[earlier.ToolID] == nil
	}
	return outline, nil
}

func toolsByID(snapshot *catalog.Snapshot) map[string]*catalog.Entry {
	tools := map[string]*catalog.Entry{}
	for entry := range snapshot.All(catalog.Tools) {
		tools[entry.ID] = entry
	}
	return tools
}

// Meter is how far an import is. It can be read while the import runs.
type Meter struct{ converted, stored, operations atomic.Int64 }

// Read counts each operation twice: once converted, and once stored.
func (m *Meter) Read() (done, total int) {
	return int(m.converted.Load() + m.stored.Load()), 2 * int(m.operations.Load())
}

func (r ImportRequest) filtered() bool {
	return len(r.Tags)+len(r.Methods)+len(r.Paths)+len(r.Keys) > 0
}

// Import stores a spec's operations as tools, all of them or none.
func (s *Service) Import(
	ctx context.Context, organisation, actor string, request ImportRequest, dryRun bool, meter *Meter,
) (*ImportReport, error) {
	run := &importing{store: s.store, organisation: organisation, request: request, meter: meter}
	err := s.withSpec(ctx, organisation, request, func(spec []byte, options openapi.Options) (err error) {
		options.Progress = func(done, total int) {
			meter.operations.Store(int64(total))
			meter.converted.Store(int64(done))
		}
		if run.converted, err = request.Format.Convert(ctx, spec, options); err != nil {
			return err
		}
		run.whole = &run.converted.Outline
		if request.filtered() {
			options.Tags, options.Methods, options.Paths, options.Keys = nil, nil, nil, nil
			run.whole, err = request.Format.Preview(ctx, spec, options)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if run.as, err = s.earlier(organisation, run.converted.Name); err != nil {
		return nil, err
	}
	var edits []catalog.Edit
	if dryRun {
		var draft *catalog.Draft
		if draft, err = s.catalog.Plan(ctx, organisation, actor, run.apply); err == nil {
			edits = draft.Edits
		}
	} else {
		edits, _, err = s.catalog.Change(ctx, organisation, actor, run.apply)
	}
	run.report.Changes = catalog.Changes(edits)
	return &run.report, err
}
