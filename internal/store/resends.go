package store

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/tool"
)

// Undelivered is a write whose answer has not reached its caller.
type Undelivered struct {
	tool.Call
	// Attendant is the server that has a request for it open, if any has.
	Attendant string
	// Elsewhere is true if that is another server, and alive.
	Elsewhere bool
}

// Undelivered lists the calls that were made by equal requests, the oldest first.
func (s *Store) Undelivered(resendKey string) ([]Undelivered, error) {
	alive := "FALSE"
	if s.Shared() {
		alive = `attendant IN (SELECT id FROM servers WHERE expires_at > ` + databaseNow + `)`
	}
	return all(s.lookUp(), func(u *Undelivered) []any { return []any{document[tool.Call]{&u.Call}, &u.Attendant, &u.Elsewhere} },
		`SELECT record, attendant, attendant <> $2 AND `+alive+` FROM calls WHERE resend_key = $1 ORDER BY id`, resendKey, s.Server)
}

// PassAttendance moves an undelivered call from one server to another, of which either may be none.
func (t *Tx) PassAttendance(organisation, callID, from, to string) error {
	return t.require(ErrSuperseded, `UPDATE calls SET attendant = $4 WHERE organisation = $1 AND id = $2 AND attendant = $3
		AND resend_key IS NOT NULL`, organisation, callID, from, to)
}

// Delivered is [Tx.ReleaseKey] by itself.
func (s *Store) Delivered(ctx context.Context, organisation, callID string) error {
	return s.enqueue(ctx, s.finishes, &write{entry: &blind{statement{query: releaseKey, args: []any{organisation, callID}}}})
}
