package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

// Erased counts the rows that were deleted, by table.
type Erased map[string]int64

// Nothing reports whether no row was deleted.
func (e Erased) Nothing() bool {
	for _, rows := range e {
		if rows > 0 {
			return false
		}
	}
	return true
}

func (t *Tx) erase(erased Erased, table, condition string, args ...any) error {
	rows, err := t.count(`DELETE FROM `+table+` WHERE `+condition, args...)
	erased[table] += rows
	return err
}

// ofUser says which rows are the user $2's in the organisation $1. Rows that are found through others come first.
var ofUser = [][2]string{
	{"results", `organisation = $1 AND call_id IN (SELECT id FROM calls WHERE ` + byUser + `)`},
	{"run_events", `run IN (SELECT id FROM runs WHERE ` + byUser + `)`},
	{"events", `scope IN (SELECT id FROM conversations WHERE ` + byUser + `)`},
	{"calls", byUser}, {"runs", byUser}, {"conversations", byUser}, {"approvals", byUser}, {"mcp_notes", byUser},
	{"remembered_approvals", byUser}, {"grants", byUser}, {"files", byUser}, {"addresses", byUser}, {"follow_ups", byUser},
	{"deliveries", byUser},
	{"river_job", `args->>'organisation' = $1 AND args->>'user' = $2`},
}

const byUser = `organisation = $1 AND user_id = $2 AND user_id <> ''`

// EraseUser deletes what an end user did and stored. Counters stay, as they name nobody and a limit must not start again.
func (t *Tx) EraseUser(organisation, user string) (Erased, error) {
	unfinished, err := orZero(t.Reader, scalar[string], `SELECT id FROM runs WHERE `+byUser+` AND phase <> 'ended'
		UNION ALL SELECT id FROM calls WHERE `+byUser+` AND status IN ('pending', 'running')
		UNION ALL SELECT id FROM events WHERE status = 'open' AND scope IN (SELECT id FROM conversations WHERE `+byUser+`) LIMIT 1`, organisation, user)
	if err != nil {
		return nil, err
	}
	if unfinished != "" {
		return nil, fault.Conflict.New("%s of this user has not finished; cancel it, deny it or wait for it, and ask again", unfinished)
	}
	erased := Erased{}
	for _, rows := range ofUser {
		if err := t.erase(erased, rows[0], rows[1], organisation, user); err != nil {
			return nil, err
		}
	}
	erased["notifications"] = erased["river_job"]
	delete(erased, "river_job")
	return erased, t.eraseTokens(erased, organisation, user)
}

// eraseTokens goes by the audit log, which holds the user's claims for revoked tokens too.
func (t *Tx) eraseTokens(erased Erased, organisation, user string) error {
	type creation struct {
		Key Key `json:"spec"`
	}
	changes, err := all(t.Reader, record[creation], `SELECT record FROM changes WHERE organisation = $1 AND kind = 'keys'`, organisation)
	for _, change := range changes {
		if key := change.Key; key.User != nil && key.User.ID == user && err == nil {
			err = errors.Join(t.erase(erased, "api_keys", `id = $1`, key.ID), t.erase(erased, "changes", `object_id = $1`, key.ID))
		}
	}
	return err
}

// pruneBatch keeps each commit short, as calls wait behind it.
const pruneBatch = 500

// A workflow or a turn that goes on reads the records of its finished steps, so those stay until it ends.
const (
	parentDone = `NOT EXISTS (SELECT 1 FROM calls p WHERE p.organisation = $1 AND p.id = t.parent AND p.status IN ('pending', 'running'))`
	runDone    = `NOT EXISTS (SELECT 1 FROM runs r WHERE r.organisation = $1 AND r.id = t.run AND r.phase <> 'ended')`
)

// aging is a table whose rows are deleted with time, and the rows that go with each of them.
type aging struct{ table, idPrefix, condition, dependents string }

var agingTables = []aging{
	{"calls", "call", `id < $2 AND status IN ('succeeded', 'failed') AND unresolved = 0 AND ` + parentDone + ` AND ` + runDone, `results WHERE call_id = $1`},
	{"runs", "run", `id < $2 AND phase = 'ended' AND ` + parentDone, `run_events WHERE run = $1`},
	{"approvals", "approval", `id < $2 AND status <> 'pending'`, ""},
	{"events", "event", `id < $2 AND status <> 'open'`, ""},
	{"deliveries", "delivery", `id < $2 AND NOT EXISTS (SELECT 1 FROM waits w WHERE w.id = t.subject)`, ""},
	{"files", "file", `id < $2`, ""},
	{"addresses", "addresses", `id < $2`, ""},
	{"conversations", "use", `last_use < $2 AND NOT EXISTS (SELECT 1 FROM runs r WHERE r.scope = t.id)`, ""},
}

// Prune deletes the finished work that began before a time.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	organisations, err := s.Organisations()
	for _, organisation := range organisations {
		for _, a := range agingTables {
			for more := true; more && err == nil; {
				more, err = s.pruneSome(ctx, organisation.Name, a, before)
			}
		}
	}
	return err
}

func (s *Store) pruneSome(ctx context.Context, organisation string, a aging, before time.Time) (more bool, err error) {
	old := fmt.Sprintf(`SELECT id FROM %s t WHERE organisation = $1 AND %s LIMIT %d`, a.table, a.condition, pruneBatch)
	ids, err := all(s.Reader, scalar[string], old, organisation, id.Floor(a.idPrefix, before))
	if len(ids) == 0 {
		return false, err
	}
	return len(ids) == pruneBatch, s.Write(ctx, func(tx *Tx) (err error) {
		for i := 0; i < len(ids) && err == nil; i++ {
			if err = tx.exec(`DELETE FROM `+a.table+` WHERE organisation = $1 AND id = $2`, organisation, ids[i]); err == nil && a.dependents != "" {
				err = tx.exec(`DELETE FROM `+a.dependents, ids[i])
			}
		}
		return err
	})
}
