package store

import (
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// AppKey says which app a public key belongs to.
type AppKey struct{ Organisation, App string }

// AppByKey finds the app that a page names.
func (r Reader) AppByKey(publicKey string) (*AppKey, error) {
	return one(r, "app", func(k *AppKey) []any { return []any{&k.Organisation, &k.App} },
		`SELECT organisation, app FROM app_keys WHERE public_key = $1`, publicKey)
}

// AddAppKey claims a public key for an app.
func (t *Tx) AddAppKey(publicKey, appID string, key AppKey) error {
	return t.require(fault.Conflict.New("the public_key of the app %q belongs to another app; leave it out to get a new one", key.App),
		`INSERT INTO app_keys (public_key, organisation, app_id, app) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		publicKey, key.Organisation, appID, key.App)
}

// DeleteAppKey frees an app's public key.
func (t *Tx) DeleteAppKey(appID string) error {
	return t.exec(`DELETE FROM app_keys WHERE app_id = $1`, appID)
}

// PageEvent is an event with what it takes to act on its answer.
type PageEvent struct {
	tool.PageEvent
	Organisation, Credential string
	// State is sealed, and kept only while the event is open.
	State []byte
}

// AddPageEvent opens an event.
func (t *Tx) AddPageEvent(e *PageEvent) error {
	return t.exec(`INSERT INTO events (id, organisation, scope, credential, status, state, record)
		VALUES ($1, $2, $3, $4, 'open', $5, $6)`, e.ID, e.Organisation, e.ConversationID, e.Credential, e.State, encode(&e.PageEvent))
}

// PageEvent returns an event of any organisation; the caller checks who asks.
func (r Reader) PageEvent(eventID string) (*PageEvent, error) {
	return one(r, "event", func(e *PageEvent) []any {
		return []any{&e.Organisation, &e.Credential, &e.State, document[tool.PageEvent]{&e.PageEvent}}
	}, `SELECT organisation, credential, state, record FROM events WHERE id = $1`, eventID)
}

// ClosePageEvent stores the outcome of an event that is still open.
func (t *Tx) ClosePageEvent(e *tool.PageEvent) error {
	return t.require(ErrSuperseded, `UPDATE events SET status = $2, state = NULL, record = $3 WHERE id = $1 AND status = 'open'`,
		e.ID, string(e.Status), encode(e))
}

// UnclaimedPageEvents lists a conversation's open events that no page has taken.
func (r Reader) UnclaimedPageEvents(scope string) ([]tool.PageEvent, error) {
	return all(r, record[tool.PageEvent], `SELECT record FROM events WHERE scope = $1 AND status = 'open'
		AND EXISTS (SELECT 1 FROM waits w WHERE w.id = events.id AND claim = '') ORDER BY id`, scope)
}

// PageEvents lists events from the latest, of one conversation or status if given.
func (r Reader) PageEvents(organisation, scope, status string, page Page) (List[tool.PageEvent], error) {
	return newest[tool.PageEvent](r, "events", "id", within(organisation).and("scope = ?", scope).and("status = ?", status), page)
}
