package store

import "time"

// Counter returns the encoded uses of an allowance, or nil.
func (r Reader) Counter(counterID string) ([]byte, error) {
	return orZero(r, scalar[[]byte], `SELECT uses FROM counters WHERE id = $1`, counterID)
}

// PutCounter stores the uses of an allowance, which mean nothing after they expire.
func (t *Tx) PutCounter(organisation, counterID string, uses []byte, expires time.Time) error {
	return t.exec(`INSERT INTO counters (id, organisation, expires_at, uses) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET expires_at = $3, uses = $4`, counterID, organisation, expires.UnixMicro(), uses)
}

// DeleteExpired frees the rows whose time is over.
func (t *Tx) DeleteExpired(now time.Time) error {
	for _, table := range []string{"counters", "sessions", "links", "connect_attempts", "conversations", "addresses", "workers"} {
		if err := t.exec(`DELETE FROM `+table+` WHERE expires_at < $1`, now.UnixMicro()); err != nil {
			return err
		}
	}
	return nil
}
