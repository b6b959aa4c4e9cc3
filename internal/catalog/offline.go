package catalog

import (
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Unset is the host in what stands for a variable that is not set, where files are read without a server.
const Unset = ".unset.invalid"

// Offline compiles documents as one organisation's, with no database, network or secrets.
// A mistake's path starts with its document's index, as in [1].tools[0].name.
func Offline(types map[tool.Type]tool.Compiler, documents ...*Document) (*Snapshot, error) {
	empty := &Snapshot{Organisation: "offline", catalog: &Catalog{compilers: types}, entries: map[Kind]map[string]*Entry{}}
	for _, info := range kinds {
		empty.entries[info.kind] = map[string]*Entry{}
	}
	d := empty.catalog.newDraft(empty)
	d.Operator, d.offline = true, true
	var faults fault.Fields
	for _, info := range kinds {
		if info.kind == Channels || info.kind == SSOProviders {
			continue // they bear on no decision, and their addresses are often variables
		}
		for i, document := range documents {
			specs := document.sections()[info.kind].specs
			for _, spec := range specs {
				forgetUnset(spec)
			}
			faults = append(faults, d.putAll(info.kind, specs, fault.Index("", i)+".")...)
		}
	}
	if len(faults) > 0 {
		return nil, faults[:min(len(faults), maxFaults)]
	}
	d.catalog.link(d.next)
	return d.next, d.checkReferences()
}

// forgetUnset empties the fields that have a format of their own, and no bearing on a decision.
func forgetUnset(spec meta.Spec) {
	if app, ok := spec.(*App); ok {
		app.PublicKey = ""
	}
	for _, secret := range spec.Secrets() {
		if secret.Value != nil && strings.HasSuffix(secret.Path, "secret") && strings.Contains(*secret.Value, Unset) {
			*secret.Value = ""
		}
	}
}
