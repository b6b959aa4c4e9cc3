package catalog

import (
	"fmt"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// Edit is what a draft does to one object. Before or After is nil when it is created or deleted.
type Edit struct {
	store.Change
	Before, After *Entry
}

// ID is the object's id.
func (e Edit) ID() string {
	if e.After != nil {
		return e.After.ID
	}
	return e.Before.ID
}

// Changes lists edits without the objects themselves.
func Changes(edits []Edit) []store.Change {
	changes := make([]store.Change, len(edits))
	for i, edit := range edits {
		changes[i] = edit.Change
		changes[i].Spec = nil
	}
	return changes
}

func (d *Draft) listEdits(actor string) {
	for _, info := range kinds {
		before := map[string]*Entry{}
		for _, entry := range d.base.entries[info.kind] {
			before[entry.ID] = entry
		}
		note := func(action store.Action, name string, edit Edit) {
			edit.Kind, edit.Name, edit.Action, edit.Actor, edit.At = string(info.kind), name, action, actor, d.now
			if edit.After != nil {
				edit.Version, edit.Spec = edit.After.Spec.Metadata().Version, edit.After.Public
			}
			d.Edits = append(d.Edits, edit)
		}
		for _, after := range d.next.List(info.kind) {
			switch old := before[after.ID]; old {
			case after:
			case nil:
				note(store.Created, after.Name(), Edit{After: after})
			default:
				note(store.Updated, after.Name(), Edit{Change: store.Change{Differences: differences(old, after)}, Before: old, After: after})
			}
			delete(before, after.ID)
		}
		for _, objectID := range keys(before) {
			note(store.Deleted, before[objectID].Name(), Edit{Before: before[objectID]})
		}
	}
}

// countLosses says what goes with each deleted object that a file could not bring back.
func (d *Draft) countLosses() error {
	for i, edit := range d.Edits {
		if edit.After != nil || edit.Before.Kind != KnowledgeBases && edit.Before.Kind != Connections {
			continue
		}
		documents, accounts, err := d.catalog.store.Holdings(edit.ID())
		if err != nil {
			return err
		}
		if documents+accounts == 0 {
			continue
		}
		lost := "connected account"
		if documents > 0 {
			lost = "document"
		}
		if d.Edits[i].Loses = fmt.Sprint(documents+accounts, " ", lost); documents+accounts > 1 {
			d.Edits[i].Loses += "s"
		}
		if d.guardsData {
			return fault.Conflict.New("pruning the %s %q would destroy %s; add it to the file, or allow that with --delete-data (?delete_data=true)",
				edit.Before.Kind.Singular(), edit.Name, d.Edits[i].Loses)
		}
	}
	return nil
}
