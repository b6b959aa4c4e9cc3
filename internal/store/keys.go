package store

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Key is an API key without its secret, of which only a hash is kept.
type Key struct {
	ID           string    `json:"id"`
	Organisation string    `json:"organisation"`
	Name         string    `json:"name"`
	Scopes       []string  `json:"scopes"`
	Agent        string    `json:"agent,omitzero"`
	User         *KeyUser  `json:"user,omitzero"`
	Hint         string    `json:"hint" doc:"The last characters of the secret."`
	CreatedAt    time.Time `json:"created_at"`
}

// KeyUser is the one end user that a key acts for.
type KeyUser struct {
	ID     string        `json:"id"`
	Claims jsonvalue.Raw `json:"claims,omitempty"`
}

// AddKey stores a key.
func (t *Tx) AddKey(key Key, hash string) error {
	return t.exec(`INSERT INTO api_keys (id, organisation, hash, record) VALUES ($1, $2, $3, $4)`,
		key.ID, key.Organisation, hash, encode(key))
}

// KeyByHash finds the key that a request presents.
func (r Reader) KeyByHash(hash string) (*Key, error) {
	return one(r, "API key", record[Key], `SELECT record FROM api_keys WHERE hash = $1`, hash)
}

// Key returns one of an organisation's keys.
func (r Reader) Key(organisation, keyID string) (*Key, error) {
	return one(r, "API key", record[Key], `SELECT record FROM api_keys WHERE organisation = $1 AND id = $2`, organisation, keyID)
}

// Keys lists an organisation's keys.
func (r Reader) Keys(organisation string, page Page) (List[Key], error) {
	return newest[Key](r, "api_keys", "id", within(organisation), page)
}

// DeleteKey revokes a key, and returns its hash.
func (t *Tx) DeleteKey(organisation, keyID string) (string, error) {
	t.changed = true
	return orZero(t.Reader, scalar[string], `DELETE FROM api_keys WHERE organisation = $1 AND id = $2 RETURNING hash`, organisation, keyID)
}
