package access

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/store"
)

// EraseUser deletes an end user's records, connections and personal tokens. The audit log does not say whose they were.
func (s *Service) EraseUser(ctx context.Context, by *Principal, user string) (erased store.Erased, err error) {
	if err := by.NeedAllAgents(); err != nil {
		return nil, err
	}
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		if erased, err = tx.EraseUser(by.Organisation, user); err != nil {
			return err
		}
		return audit(tx, by.Organisation, "", store.Change{Kind: "users", Name: "an end user's data", Action: store.Deleted, Actor: by.Name})
	})
	s.keys.InvalidateAll()
	return erased, err
}
