package store

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Counter holds the encoded uses of an allowance, which mean nothing after they expire.
type Counter struct {
	ID, Organisation string
	Uses             []byte
	Expires          time.Time
}

func (c *Counter) read() statement {
	return reading([]any{&c.Uses}, `SELECT uses FROM counters WHERE id = $1`, c.ID)
}

func (c *Counter) put() statement {
	return statement{
		query: `INSERT INTO counters (id, organisation, expires_at, uses) VALUES ($1, $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET expires_at = $3, uses = $4`,
		args: []any{c.ID, c.Organisation, c.Expires.UnixMicro(), c.Uses},
	}
}

func (b *books) openCounter(organisation, counterID string) {
	if b.locks[lock{lockCounter, counterID}] = true; b.counters[counterID] == nil {
		b.counters[counterID] = &Counter{ID: counterID, Organisation: organisation}
		b.add(b.counters[counterID].read())
	}
}

// Counters reads some, and holds none.
func (r Reader) Counters(ids []string) (counters []Counter, err error) {
	counters = make([]Counter, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		counters[i].ID = ids[i]
		err = r.run(counters[i].read())
	}
	return counters, err
}

// Count locks counters, and stores what change makes of them.
func (t *Tx) Count(organisation string, ids []string, change func([]Counter) error) error {
	return t.post(&reserving{Reservation: Reservation{
		Call: &Call{Organisation: organisation}, Counters: ids,
		Decide: func(_ tool.Seen, counters []Counter) (*Call, error) { return nil, change(counters) },
	}})
}

// DeleteExpired frees the rows whose time is over.
func (t *Tx) DeleteExpired(now time.Time) error {
	for _, table := range []string{
		"counters", "sessions", "links", "connect_attempts", "conversations", "addresses", "workers", "api_keys", "oauth_tokens", "mcp_notes",
	} {
		if err := t.exec(`DELETE FROM `+table+` WHERE expires_at < $1`, now.UnixMicro()); err != nil {
			return err
		}
	}
	return nil
}
