package specimport

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// importing is one import.
type importing struct {
	store        *store.Store
	organisation string
	request      ImportRequest
	meter        *Meter
	converted    *openapi.Import
	// as is the earlier import or, for a first one, just the names of the import, its toolbox and its connection.
	as store.Application
	// whole is the spec without the filters.
	whole  *openapi.Outline
	report ImportReport
}

func (i *importing) apply(draft *catalog.Draft) error {
	draft.Force = i.request.Force
	i.report = ImportReport{Outline: i.converted.Outline}
	i.report.Operations = slices.Clone(i.report.Operations)
	before, err := i.store.Imported(i.organisation, i.as.Name)
	if err != nil {
		return err
	}
	chosen, err := i.chosenAuth(draft.Snapshot(), before)
	if err != nil {
		return err
	}
	auth := tool.Auth{Type: tool.AuthConnection, Name: i.as.Connection}
	if chosen != nil {
		auth = *chosen
	} else if i.request.Auth == nil && i.converted.Auth == nil && draft.Snapshot().Lookup(catalog.Connections, auth.Name) == nil {
		auth = tool.Auth{}
	}
	current := toolsByID(draft.Snapshot())
	after := i.putTools(draft, auth, before, current)
	if len(after) == 0 {
		return fault.At("spec", "has no operation that passes the filters and can be imported")
	}
	if auth.Type == tool.AuthConnection {
		if err := i.connect(draft, auth.Name, chosen == nil); err != nil {
			return err
		}
	}
	i.noteTheRest(before, after, current)
	draft.Also = func(tx *store.Tx) error {
		return tx.PutApplication(i.organisation, i.record(draft.Snapshot(), chosen), after)
	}
	return nil
}

func (i *importing) needsAuth(converted *tool.Definition) bool {
	return converted.Auth.Type == tool.AuthConnection || i.converted.Auth == nil
}

// putTools returns what is known of each operation afterwards.
func (i *importing) putTools(
	draft *catalog.Draft, auth tool.Auth, before map[string]store.Imported, current map[string]*catalog.Entry,
) map[string]store.Imported {
	after, named := map[string]store.Imported{}, map[string]bool{}
	maps.Copy(after, before)
	for _, key := range i.request.Keys {
		named[key] = true
	}
	for n := range i.report.Operations {
		i.meter.stored.Store(int64(n))
		operation := &i.report.Operations[n]
		converted := i.converted.Tools[operation.Key]
		if converted == nil {
			continue
		}
		theirs := *converted
		if theirs.Toolbox = i.as.Toolbox; i.needsAuth(converted) {
			theirs.Auth = auth
		}
		earlier := before[operation.Key]
		if earlier.ToolID != "" && current[earlier.ToolID] == nil && !named[operation.Key] {
			operation.Skipped = "its tool was deleted after an earlier import; pick the operation itself to bring it back"
		} else if earlier.Unticked && !i.request.filtered() {
			operation.Skipped = "it was left out of an earlier import; pick the operation itself to add it"
		} else if entry, err := put(draft, &theirs, earlier.Baseline, current[earlier.ToolID]); err != nil {
			operation.Skipped = err.Error()
		} else {
			operation.Name, after[operation.Key] = entry.Name(), store.Imported{ToolID: entry.ID, Baseline: &theirs}
		}
	}
	return after
}

// noteTheRest remembers the operations that the filters left out, and reports the tools whose operations are gone.
func (i *importing) noteTheRest(before, after map[string]store.Imported, current map[string]*catalog.Entry) {
	passed := map[string]bool{}
	for _, operation := range i.report.Operations {
		passed[operation.Key] = true
	}
	for _, operation := range i.whole.Operations {
		if known := after[operation.Key]; known.ToolID == "" && !passed[operation.Key] {
			after[operation.Key] = store.Imported{Unticked: known.Unticked || len(i.request.Keys) > 0}
		}
		delete(before, operation.Key)
	}
	for _, gone := range before {
		if entry := current[gone.ToolID]; entry != nil {
			i.report.Gone = append(i.report.Gone, entry.Name())
		}
	}
	slices.Sort(i.report.Gone)
}

func (i *importing) record(snapshot *catalog.Snapshot, chosen *tool.Auth) store.Application {
	a := i.as
	a.Title, a.BaseURL, a.URL, a.ImportedAt = i.converted.Title, i.converted.BaseURL, i.request.URL, time.Now().UTC().Truncate(time.Second)
	meta.EachSecret([]meta.Secret{meta.InURL("url", "", &a.URL)}, func(secret meta.Secret) { *secret.Value = "" })
	a.ToolboxRef, a.ConnectionRef = snapshot.RefOf(catalog.Toolboxes, a.Toolbox), snapshot.RefOf(catalog.Connections, a.Connection)
	if a.Auth, a.AuthRef = chosen, ""; chosen != nil && chosen.Type == tool.AuthConnection {
		a.AuthRef = snapshot.RefOf(catalog.Connections, chosen.Name)
	}
	return a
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
