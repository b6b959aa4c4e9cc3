package store

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// OAuthToken is a code, an access token or a refresh token, of which only a hash is kept.
type OAuthToken struct {
	Organisation string `json:"organisation"`
	// KeyID is the key that it stands for. A code's is made when the code is used.
	KeyID    string   `json:"key"`
	ClientID string   `json:"client_id,omitzero"`
	Agent    meta.Ref `json:"agent,omitzero"`
	// The rest is a code's.
	AccountID   string `json:"account,omitzero"`
	ClientName  string `json:"client_name,omitzero"`
	RedirectURI string `json:"redirect_uri,omitzero"`
	Challenge   string `json:"challenge,omitzero"`
}

// AddOAuthToken stores a token of some kind.
func (t *Tx) AddOAuthToken(hash, kind string, token OAuthToken, expires time.Time) error {
	return t.exec(`INSERT INTO oauth_tokens (hash, kind, used, expires_at, record) VALUES ($1, $2, 0, $3, $4)`,
		hash, kind, expires.UnixMicro(), encode(token))
}

// OAuthToken finds a token that has not expired, whether or not it has been used.
func (r Reader) OAuthToken(hash, kind string) (*OAuthToken, error) {
	return one(r, "token", record[OAuthToken], `SELECT record FROM oauth_tokens WHERE hash = $1 AND kind = $2 AND expires_at > $3`,
		hash, kind, time.Now().UnixMicro())
}

// UseOAuthToken reports whether this is a token's first use.
func (t *Tx) UseOAuthToken(hash string) (bool, error) {
	return t.change(`UPDATE oauth_tokens SET used = 1 WHERE hash = $1 AND used = 0`, hash)
}
