package store

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Setting returns one of the server's own values, or nil.
func (r Reader) Setting(name string) ([]byte, error) {
	return orZero(r, scalar[[]byte], `SELECT value FROM settings WHERE name = $1`, name)
}

// AddSetting stores a value unless there is one, and reports whether it did.
func (t *Tx) AddSetting(name string, value []byte) (bool, error) {
	return t.change(`INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, value)
}

// SetSetting stores a value in place of any earlier one.
func (t *Tx) SetSetting(name string, value []byte) error {
	return t.exec(`INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, name, value)
}

// DeleteSetting removes a value.
func (t *Tx) DeleteSetting(name string) error {
	return t.exec(`DELETE FROM settings WHERE name = $1`, name)
}

// Organisation is a tenant. Its revision counts the changes to its objects.
type Organisation struct {
	Name     string `json:"name"`
	Revision int64  `json:"-"`
}

// Organisations lists all tenants.
func (r Reader) Organisations() ([]Organisation, error) {
	return all(r, func(o *Organisation) []any { return []any{&o.Name, &o.Revision} },
		`SELECT name, revision FROM organisations ORDER BY name`)
}

// AddOrganisation creates a tenant.
func (t *Tx) AddOrganisation(name string) error {
	return t.require(fault.Conflict.New("the organisation %q exists", name),
		`INSERT INTO organisations (name) VALUES ($1) ON CONFLICT DO NOTHING`, name)
}

// Revision returns an organisation's revision.
func (r Reader) Revision(organisation string) (int64, error) {
	return orZero(r, scalar[int64], `SELECT revision FROM organisations WHERE name = $1`, organisation)
}

// Advance moves an organisation on from the revision that a change was based on.
func (t *Tx) Advance(organisation string, from int64) error {
	return t.require(ErrSuperseded,
		`UPDATE organisations SET revision = revision + 1 WHERE name = $1 AND revision = $2`, organisation, from)
}

// Object is a definition without its secrets, which are sealed beside it.
type Object struct {
	ID, Kind, Spec string
	Secrets        []byte
	Ref            meta.Ref
	// OwnUsers is true for an app or an identity provider whose users are not those of the default pool.
	OwnUsers bool
}

// Objects returns all of an organisation's definitions.
func (r Reader) Objects(organisation string) ([]Object, error) {
	return all(r, func(o *Object) []any { return []any{&o.ID, &o.Kind, &o.Spec, &o.Secrets, &o.Ref, &o.OwnUsers} },
		`SELECT id, kind, spec, secrets, ref, own_users FROM objects WHERE organisation = $1`, organisation)
}

// PutObject stores a definition's latest version.
func (t *Tx) PutObject(organisation string, o Object) error {
	return t.exec(`INSERT INTO objects (id, organisation, kind, spec, secrets, ref, own_users) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET spec = $4, secrets = $5, ref = $6`,
		o.ID, organisation, o.Kind, o.Spec, o.Secrets, string(o.Ref), bit(o.OwnUsers))
}

// DeleteObject removes a definition; its versions stay in the audit log.
func (t *Tx) DeleteObject(organisation, objectID string) error {
	return t.exec(`DELETE FROM objects WHERE organisation = $1 AND id = $2`, organisation, objectID)
}

// Action is what a change did to an object.
type Action string

// The actions.
const (
	Created Action = "created"
	Updated Action = "updated"
	Deleted Action = "deleted"
)

// Change is an entry of the audit log, and a version of its object.
type Change struct {
	Kind        string        `json:"kind"`
	Name        string        `json:"name"`
	Action      Action        `json:"action" enum:"created,updated,deleted"`
	Version     int           `json:"version,omitzero"`
	Actor       string        `json:"actor"`
	At          time.Time     `json:"at"`
	Differences []Difference  `json:"differences,omitempty"`
	Spec        jsonvalue.Raw `json:"spec,omitzero" doc:"The object after the change."`
	Loses       string        `json:"loses,omitzero" doc:"The documents or users' accounts that go with a deleted object."`
	// Refs maps KIND/NAME to the ref, for the object itself and for those that it names. Earlier versions have the rest.
	Refs map[string]meta.Ref `json:"-"`
}

// Difference is one changed field. A side that is absent was not set.
type Difference struct {
	Field  string        `json:"field"`
	Before jsonvalue.Raw `json:"before,omitzero"`
	After  jsonvalue.Raw `json:"after,omitzero"`
}

// Audit appends to the audit log.
func (t *Tx) Audit(organisation, objectID string, change Change) error {
	return t.exec(`INSERT INTO changes (id, organisation, kind, object_id, record, refs) VALUES ($1, $2, $3, $4, $5, $6)`,
		id.New("change"), organisation, change.Kind, objectID, encode(change), encode(change.Refs))
}

// Changes lists the audit log, for one kind or one object if they are given.
func (r Reader) Changes(organisation, kind, objectID string, page Page) (List[Change], error) {
	return newest[Change](r, "changes", "id", within(organisation).and("kind = ?", kind).and("object_id = ?", objectID), page)
}
