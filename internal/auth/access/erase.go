package access

import (
	"cmp"
	"context"
	"strings"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// EraseUser deletes an end user's records, connections and personal tokens, and returns whose they were.
// The audit log does not say that.
func (s *Service) EraseUser(ctx context.Context, by *Principal, typed tool.User) (user tool.User, erased store.Erased, err error) {
	if err := by.NeedAllAgents(); err != nil {
		return user, nil, err
	}
	if user, err = s.whoIs(by.Organisation, typed); err != nil {
		return user, nil, err
	}
	err = s.store.Write(ctx, func(tx *store.Tx) (err error) {
		if erased, err = tx.EraseUser(by.Organisation, user); err != nil {
			return err
		}
		return audit(tx, by.Organisation, "", store.Change{Kind: "users", Name: "an end user's data", Action: store.Deleted, Actor: by.Name})
	})
	s.keys.Clear()
	return user, erased, err
}

// whoIs drops space around an id, unless somebody's really has it. A pool must be named if several have the id.
func (s *Service) whoIs(organisation string, user tool.User) (tool.User, error) {
	trimmed := strings.TrimSpace(user.ID)
	if trimmed == "" {
		return user, fault.At("id", "is required")
	}
	pools, err := s.store.PoolsOf(organisation, user.ID)
	switch user.Pool = strings.TrimSpace(user.Pool); {
	case err == nil && len(pools) == 0 && trimmed != user.ID:
		return s.whoIs(organisation, tool.User{ID: trimmed, Pool: user.Pool})
	case user.Pool == "" && len(pools) > 1:
		return user, fault.At("user_pool", "is required, as different people have this id in %s", strings.Join(pools, " and "))
	}
	user.Pool = cmp.Or(user.Pool, cmp.Or(pools...), tool.DefaultPool)
	return user, err
}
