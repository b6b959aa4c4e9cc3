package store

import (
	"context"
	"sync"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// handlesAtOnce spares servers from taking turns at an organisation's row for each large result.
const handlesAtOnce = 64

// handles maps an organisation to the last handle that this server gave out, and the last that it may.
type handles struct {
	mu   sync.Mutex
	held map[string][2]int64
}

// NextHandle returns a number that no other result of the organisation has.
func (s *Store) NextHandle(ctx context.Context, organisation string) (int64, error) {
	s.handles.mu.Lock()
	defer s.handles.mu.Unlock()
	last, limit := s.handles.held[organisation][0], s.handles.held[organisation][1]
	if last == limit {
		err := s.Write(ctx, func(tx *Tx) (err error) {
			tx.changed = true
			limit, err = orZero(tx.Reader, scalar[int64],
				`UPDATE organisations SET last_handle = last_handle + $2 WHERE name = $1 RETURNING last_handle`, organisation, handlesAtOnce)
			return err
		})
		if last = limit - handlesAtOnce; err != nil {
			return 0, err
		}
	}
	s.handles.held[organisation] = [2]int64{last + 1, limit}
	return last + 1, nil
}

// StoredResult is a whole result and the scope that may read it.
type StoredResult struct {
	tool.Result
	Scope string
}

// Result returns the result behind a handle.
func (r Reader) Result(organisation string, handle int64) (*StoredResult, error) {
	return one(r, "result", func(s *StoredResult) []any {
		return []any{&s.Scope, &s.JSON, &s.Content, document[[]string]{&s.Labels}}
	}, `SELECT scope, is_json, content, labels FROM results WHERE organisation = $1 AND handle = $2`, organisation, handle)
}
