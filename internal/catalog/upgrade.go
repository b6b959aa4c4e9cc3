package catalog

import (
	"context"
	"errors"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// Upgrade finishes the migration of an organisation's objects from storage format 8, and keeps their versions.
// It seals the secrets that were stored in the clear, history included, and marks the safety levels that may have been defaults.
func (c *Catalog) Upgrade(ctx context.Context, organisation string) error {
	snapshot, err := c.Snapshot(organisation)
	if err != nil {
		return err
	}
	for _, info := range kinds {
		objectIDs, err := c.store.EverStored(organisation, string(info.kind))
		for i := 0; i < len(objectIDs) && err == nil; i++ {
			err = c.store.Write(ctx, func(tx *store.Tx) error { return snapshot.hideInHistory(tx, info.kind, objectIDs[i], nil) })
		}
		if err != nil {
			return err
		}
	}
	err = c.store.Write(ctx, func(tx *store.Tx) error {
		for _, stored := range snapshot.refs {
			entry := *stored
			entry.Spec = stored.withSecrets()
			snapshot.markSecretInputs(entry.Spec)
			if definition, ok := entry.Spec.(*tool.Definition); ok && definition.Safety == tool.WriteSafe {
				assumed := *definition
				assumed.Safety = ""
				if assumed.AssumeSafety(); assumed.SafetyAssumed {
					*definition = assumed
				}
			}
			entry.Public = public(entry.Spec)
			if err := c.putObject(tx, organisation, &entry); err != nil {
				return err
			}
		}
		return tx.Advance(organisation, snapshot.revision)
	})
	if err == nil || errors.Is(err, store.ErrSuperseded) { // another replica was quicker
		_, err = c.load(organisation)
	}
	return err
}
