package store

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// Grant is the tokens that a connection, or a tool with its own OAuth client, holds for itself or for one user.
type Grant struct {
	// ID is new each time that someone connects.
	ID, Organisation, HolderID, Person string
	// Digest identifies the settings that the grant was given under.
	Digest    string
	Refused   bool
	Fence     int64
	CreatedAt int64
	State     []byte
}

const selectGrant = `SELECT id, organisation, holder_id, person, digest, refused, fence, created_at, state FROM grants`

func grantColumns(g *Grant) []any {
	return []any{&g.ID, &g.Organisation, &g.HolderID, &g.Person, &g.Digest, &g.Refused, &g.Fence, &g.CreatedAt, &g.State}
}

// Grant returns a holder's grant for a user, or its own when person is empty. It is zero when there is none.
func (r Reader) Grant(holderID, person string) (Grant, error) {
	return orZero(r, grantColumns, selectGrant+` WHERE holder_id = $1 AND person = $2`, holderID, person)
}

// UserGrants lists the grants of a holder's users, by user, and one more than the page asks for.
func (r Reader) UserGrants(holderID string, page Page) ([]Grant, error) {
	return all(r, grantColumns, selectGrant+` WHERE holder_id = $1 AND person > $2 ORDER BY person LIMIT $3`,
		holderID, page.Cursor, page.Size()+1)
}

// PutGrant stores a new grant in place of any earlier one.
func (t *Tx) PutGrant(g Grant) error {
	return t.exec(`INSERT INTO grants (id, organisation, holder_id, person, digest, refused, fence, leased_until, created_at, state, user_id)
		VALUES ($1, $2, $3, $4, $5, 0, 0, 0, $6, $7, $8) ON CONFLICT (holder_id, person)
		DO UPDATE SET id = $1, digest = $5, refused = 0, fence = 0, leased_until = 0, created_at = $6, state = $7`,
		g.ID, g.Organisation, g.HolderID, g.Person, g.Digest, time.Now().UnixMicro(), g.State, tool.UserOf(g.Person).ID)
}

// LeaseGrant gives one caller the right to refresh a grant that has not changed since it was read.
func (t *Tx) LeaseGrant(g Grant, until time.Time) error {
	return t.require(ErrSuperseded,
		`UPDATE grants SET leased_until = $3, fence = fence + 1 WHERE id = $1 AND fence = $2 AND leased_until < $4`,
		g.ID, g.Fence, until.UnixMicro(), time.Now().UnixMicro())
}

// ReleaseGrant ends the lease that LeaseGrant gave, and stores what came of the refresh.
func (t *Tx) ReleaseGrant(g Grant) error {
	return t.require(ErrSuperseded,
		`UPDATE grants SET leased_until = 0, fence = fence + 1, refused = $3, state = $4 WHERE id = $1 AND fence = $2 + 1`,
		g.ID, g.Fence, bit(g.Refused), g.State)
}

// DeleteGrant revokes one user's grant.
func (t *Tx) DeleteGrant(holderID, person string) error {
	return t.require(fault.NotFound.New("this user has not connected"),
		`DELETE FROM grants WHERE holder_id = $1 AND person = $2`, holderID, person)
}

// DeleteGrants revokes all of a holder's grants.
func (t *Tx) DeleteGrants(holderID string) error {
	return t.exec(`DELETE FROM grants WHERE holder_id = $1`, holderID)
}

// AddAttempt keeps a sealed step of someone's connecting.
func (t *Tx) AddAttempt(organisation, attemptID string, state []byte, expires time.Time) error {
	return t.exec(`INSERT INTO connect_attempts (id, organisation, expires_at, state) VALUES ($1, $2, $3, $4)`,
		attemptID, organisation, expires.UnixMicro(), state)
}

var errNoAttempt = fault.NotFound.New("this link or code has been used, or has expired")

// Attempt returns a step that has not expired.
func (r Reader) Attempt(attemptID string) ([]byte, error) {
	state, err := orZero(r, scalar[[]byte],
		`SELECT state FROM connect_attempts WHERE id = $1 AND expires_at > $2`, attemptID, time.Now().UnixMicro())
	if err == nil && state == nil {
		return nil, errNoAttempt
	}
	return state, err
}

// DeleteAttempt uses a step up.
func (t *Tx) DeleteAttempt(attemptID string) error {
	return t.require(errNoAttempt, `DELETE FROM connect_attempts WHERE id = $1`, attemptID)
}
