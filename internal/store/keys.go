package store

import (
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Key is an API key without its secret, of which only a hash is kept.
type Key struct {
	ID           string    `json:"id"`
	Organisation string    `json:"organisation"`
	Name         string    `json:"name"`
	Scopes       []string  `json:"scopes"`
	Agent        string    `json:"agent,omitzero"`
	AgentRef     meta.Ref  `json:"-"`
	User         *KeyUser  `json:"user,omitzero"`
	Hint         string    `json:"hint" doc:"The last characters of the secret."`
	CreatedAt    time.Time `json:"created_at"`
	ExpiresAt    time.Time `json:"expires_at,omitzero"`
	LastUsedAt   time.Time `json:"last_used_at,omitzero" doc:"To the minute."`
	Member       string    `json:"member,omitzero" doc:"The email address of the member whose own token it is."`
	SignedIn     bool      `json:"signed_in,omitzero" doc:"It stands for a signed-in MCP client, and has no secret of its own."`
}

// KeyUser is the one end user that a key acts for.
type KeyUser struct {
	ID     string        `json:"id"`
	Pool   string        `json:"user_pool,omitzero"`
	Claims jsonvalue.Raw `json:"claims,omitempty"`
}

// AdminKeyID is that of TOOLCRIB_ADMIN_KEY, which is never stored.
const AdminKeyID = "key_admin"

// AddKey stores a key.
func (t *Tx) AddKey(key Key, hash string) error {
	var (
		account string
		expires time.Time
	)
	if key.Member != "" {
		account, expires = key.User.ID, key.ExpiresAt
	}
	return t.exec(`INSERT INTO api_keys (id, organisation, hash, record, agent_ref, account_id, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		key.ID, key.Organisation, hash, encode(key), string(key.AgentRef), account, moment(expires))
}

// NoteKeyUse stores when a key was last presented.
func (t *Tx) NoteKeyUse(keyID string, at time.Time) error {
	return t.exec(`UPDATE api_keys SET last_used_at = $2 WHERE id = $1`, keyID, at.UnixMicro())
}

// RetieKeys moves the keys that are tied to one ref to another.
func (t *Tx) RetieKeys(organisation string, from, to meta.Ref) error {
	return t.exec(`UPDATE api_keys SET agent_ref = $3 WHERE organisation = $1 AND agent_ref = $2`, organisation, string(from), string(to))
}

const selectKey = `SELECT record, agent_ref, last_used_at FROM api_keys`

func keyColumns(k *Key) []any { return []any{document[Key]{k}, &k.AgentRef, instant{&k.LastUsedAt}} }

// KeyByHash finds the key that a request presents.
func (r Reader) KeyByHash(hash string) (*Key, error) {
	return one(r, "API key", keyColumns, selectKey+` WHERE hash = $1`, hash)
}

// Key returns one of an organisation's keys.
func (r Reader) Key(organisation, keyID string) (*Key, error) {
	return one(r, "API key", keyColumns, selectKey+` WHERE organisation = $1 AND id = $2`, organisation, keyID)
}

// Keys lists an organisation's keys, or one member's tokens, the latest first.
func (r Reader) Keys(organisation, accountID string, page Page) (list List[Key], err error) {
	f := within(organisation).and("account_id = ? AND account_id <> ''", accountID).and("id < ?", page.Cursor)
	list.Items, err = all(r, keyColumns, fmt.Sprint(selectKey, f.where(), ` ORDER BY id DESC LIMIT `, page.Size()+1), f.args...)
	if len(list.Items) > page.Size() {
		list.Items, list.NextCursor = list.Items[:page.Size()], list.Items[page.Size()-1].ID
	}
	return list, err
}

// DeleteKey revokes a key, and returns its hash.
func (t *Tx) DeleteKey(organisation, keyID string) (string, error) {
	t.changed = true
	return orZero(t.Reader, scalar[string], `DELETE FROM api_keys WHERE organisation = $1 AND id = $2 RETURNING hash`, organisation, keyID)
}
