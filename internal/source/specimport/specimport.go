// Package specimport imports an API's spec into an organisation, and again without losing the builder's edits.
package specimport

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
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
	Spec    string     `json:"spec,omitzero" doc:"The spec's text, JSON or YAML."`
	URL     string     `json:"url,omitzero" doc:"Where to fetch the spec, unless its text is given."`
	Name    string     `json:"name,omitzero" doc:"Of the application, its toolbox and its connection; from the title unless set."`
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
		outline, err = openapi.Preview(ctx, spec, options)
		return err
	})
	return outline, err
}

// Import stores a spec's operations as tools, all of them or none.
func (s *Service) Import(ctx context.Context, organisation, actor string, request ImportRequest, dryRun bool) (*ImportReport, error) {
	run := &importing{store: s.store, organisation: organisation, request: request}
	err := s.withSpec(ctx, organisation, request, func(spec []byte, options openapi.Options) (err error) {
		if run.converted, err = openapi.Convert(ctx, spec, options); err != nil {
			return err
		}
		run.whole = &run.converted.Outline
		if len(request.Tags)+len(request.Methods)+len(request.Paths)+len(request.Keys) > 0 {
			options.Tags, options.Methods, options.Paths, options.Keys = nil, nil, nil, nil
			run.whole, err = openapi.Preview(ctx, spec, options)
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

// importing is one import.
type importing struct {
	store        *store.Store
	organisation string
	request      ImportRequest
	converted    *openapi.Import
	// as names the import, its toolbox and its connection.
	as store.Application
	// whole is the spec without the filters.
	whole  *openapi.Outline
	report ImportReport
}

func (i *importing) apply(draft *catalog.Draft) error {
	name := i.as.Name
	draft.Force = i.request.Force
	i.report = ImportReport{Outline: i.converted.Outline}
	i.report.Operations = slices.Clone(i.report.Operations)
	before, err := i.store.Imported(i.organisation, name)
	if err != nil {
		return err
	}
	auth, err := i.connect(draft)
	if err != nil {
		return err
	}
	current, after := map[string]*catalog.Entry{}, map[string]store.Imported{}
	for entry := range draft.Snapshot().All(catalog.Tools) {
		current[entry.ID] = entry
	}
	maps.Copy(after, before)
	for n := range i.report.Operations {
		operation := &i.report.Operations[n]
		converted := i.converted.Tools[operation.Key]
		if converted == nil {
			continue
		}
		theirs := *converted
		theirs.Toolbox = i.as.Toolbox
		if theirs.Auth.Type == tool.AuthConnection || i.converted.Auth == nil {
			theirs.Auth = auth
		}
		earlier, known := before[operation.Key]
		if known && current[earlier.ToolID] == nil && !slices.Contains(i.request.Keys, operation.Key) {
			operation.Skipped = "its tool was deleted after an earlier import; pick the operation itself to bring it back"
		} else if entry, err := put(draft, &theirs, earlier.Baseline, current[earlier.ToolID]); err != nil {
			operation.Skipped = err.Error()
		} else {
			operation.Name, after[operation.Key] = entry.Name(), store.Imported{ToolID: entry.ID, Baseline: &theirs}
		}
	}
	for _, operation := range i.whole.Operations {
		delete(before, operation.Key)
	}
	for _, gone := range before {
		if entry := current[gone.ToolID]; entry != nil {
			i.report.Gone = append(i.report.Gone, entry.Name())
		}
	}
	slices.Sort(i.report.Gone)
	if len(after) == 0 {
		return fault.At("spec", "has no operation that passes the filters and can be imported")
	}
	source, _, _ := strings.Cut(i.request.URL, "?")
	draft.Also = func(tx *store.Tx) error {
		a := i.as
		a.Title, a.BaseURL, a.URL, a.ImportedAt = i.converted.Title, i.converted.BaseURL, source, time.Now().UTC().Truncate(time.Second)
		a.ToolboxRef, a.ConnectionRef = draft.Snapshot().RefOf(catalog.Toolboxes, a.Toolbox), draft.Snapshot().RefOf(catalog.Connections, a.Connection)
		return tx.PutApplication(i.organisation, a, after)
	}
	return nil
}

// put merges an operation into its tool, or makes one under a name that no other tool has.
func put(draft *catalog.Draft, theirs, baseline *tool.Definition, entry *catalog.Entry) (*catalog.Entry, error) {
	next := *theirs
	if entry != nil {
		next = *openapi.Merge(baseline, entry.Copy().(*tool.Definition), theirs)
	}
	prefix := strings.ReplaceAll(theirs.Toolbox, ".", "_")
	for n := 1; entry == nil && draft.Snapshot().Lookup(catalog.Tools, next.Name) != nil; n++ {
		next.Name = fmt.Sprintf("%.40s_%.16s", theirs.Name, prefix)
		if n > 1 {
			next.Name += fmt.Sprint("_", n)
		}
	}
	if err := draft.Put(catalog.Tools, &next); err != nil {
		return nil, err
	}
	return draft.Snapshot().Find(catalog.Tools, next.Name)
}

// connect returns the auth of the tools that need any, and makes the connection that it names.
func (i *importing) connect(draft *catalog.Draft) (tool.Auth, error) {
	name, auth := i.as.Connection, i.request.Auth
	shared := tool.Auth{Type: tool.AuthConnection, Name: name}
	connection := &catalog.Connection{Meta: meta.Meta{Name: name}, App: i.as.Name, Hosts: []string{tool.Origin(i.converted.BaseURL)}}
	if existing := draft.Snapshot().Lookup(catalog.Connections, name); existing != nil {
		if auth == nil {
			return shared, nil
		}
		connection = existing.Copy().(*catalog.Connection)
	}
	switch {
	case auth == nil && i.converted.Auth == nil:
		return tool.Auth{}, nil
	case auth == nil:
		auth = i.converted.Auth
	case auth.Type == tool.AuthNone, auth.Type == tool.AuthEndUserToken, auth.Type == tool.AuthConnection:
		err := auth.Check()
		return *auth, fault.Under("auth", err)
	}
	connection.Auth = *auth
	return shared, draft.Put(catalog.Connections, connection)
}
