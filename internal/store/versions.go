package store

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Version is an entry of the audit log, with what it takes to read it as a version of its object.
type Version struct {
	Change
	ID, ObjectID string
}

const selectVersion = `SELECT id, object_id, record, refs FROM changes WHERE organisation = $1 AND `

func versionColumns(v *Version) []any {
	return []any{&v.ID, &v.ObjectID, document[Change]{&v.Change}, document[map[string]meta.Ref]{&v.Refs}}
}

// Versions lists all of an object's, the latest first.
func (r Reader) Versions(organisation, objectID string) ([]Version, error) {
	return all(r, versionColumns, selectVersion+`object_id = $2 ORDER BY id DESC`, organisation, objectID)
}

// Deletions lists the objects of a kind that are gone, the latest first.
func (r Reader) Deletions(organisation, kind string) ([]Version, error) {
	deletions, err := all(r, versionColumns,
		selectVersion+`kind = $2 AND record LIKE '%"action":"deleted"%' ORDER BY id DESC`, organisation, kind)
	return slices.DeleteFunc(deletions, func(v Version) bool { return v.Action != Deleted }), err
}

// EverStored lists the ids of the objects of a kind, deleted ones too.
func (r Reader) EverStored(organisation, kind string) ([]string, error) {
	return all(r, scalar[string], `SELECT DISTINCT object_id FROM changes WHERE organisation = $1 AND kind = $2`, organisation, kind)
}

// RewriteVersion is for taking a secret out of the audit log.
func (t *Tx) RewriteVersion(v Version) error {
	return t.exec(`UPDATE changes SET record = $2 WHERE id = $1`, v.ID, encode(v.Change))
}

// Holdings counts the documents and the users' accounts that an object holds.
func (r Reader) Holdings(objectID string) (documents, accounts int, err error) {
	counts, err := orZero(r, func(c *[2]int) []any { return []any{&c[0], &c[1]} }, `SELECT (SELECT count(*) FROM documents WHERE base_id = $1),
		(SELECT count(*) FROM grants WHERE holder_id = $1 AND person <> '')`, objectID)
	return counts[0], counts[1], err
}

// Rename is an object's change of name.
type Rename struct {
	Kind, From, To string
	Ref            meta.Ref
}

// RenamesSince lists those after an entry of the audit log, in order.
func (r Reader) RenamesSince(organisation, changeID string) (renames []Rename, _ error) {
	changes, err := all(r, versionColumns, selectVersion+`id > $2 AND record LIKE '%"field":"name"%' ORDER BY id`, organisation, changeID)
	for _, change := range changes {
		for _, difference := range change.Differences {
			rename := Rename{Kind: change.Kind, To: change.Name, Ref: change.Refs[change.Kind+"/"+change.Name]}
			if difference.Field == "name" && jsonvalue.Load(difference.Before, &rename.From) == nil {
				renames = append(renames, rename)
			}
		}
	}
	return renames, err
}
