package access

import (
	"context"
	"strings"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// EraseUser deletes an end user's records, connections and personal tokens. The audit log does not say whose they were.
// Space around the id is dropped, unless somebody's id really has it. It returns the id that was erased.
func (s *Service) EraseUser(ctx context.Context, by *Principal, typed string) (user string, erased store.Erased, err error) {
	if err := by.NeedAllAgents(); err != nil {
		return "", nil, err
	}
	trimmed := strings.TrimSpace(typed)
	if trimmed == "" {
		return "", nil, fault.At("id", "is required")
	}
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		user = typed
		if erased, err = tx.EraseUser(by.Organisation, user); err == nil && erased.Nothing() && trimmed != typed {
			user = trimmed
			erased, err = tx.EraseUser(by.Organisation, user)
		}
		if err != nil {
			return err
		}
		return audit(tx, by.Organisation, "", store.Change{Kind: "users", Name: "an end user's data", Action: store.Deleted, Actor: by.Name})
	})
	s.keys.InvalidateAll()
	return user, erased, err
}
