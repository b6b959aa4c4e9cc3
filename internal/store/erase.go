package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

// Erased counts the rows that were deleted, by table.
type Erased map[string]int64

func (t *Tx) erase(erased Erased, table, condition string, args ...any) error {
	rows, err := t.count(`DELETE FROM `+table+` WHERE `+condition, args...)
	erased[table] += rows
	return err
}

func poolOf(named string) string { return cmp.Or(named, tool.DefaultPool) }

// These find the rows of the id $2 in the pool $3, or of the person $2, in the organisation $1.
const (
	byUser   = `organisation = $1 AND user_id = $2 AND user_id <> '' AND user_pool = $3`
	byPerson = `organisation = $1 AND person = $2`
	byOwner  = `organisation = $1 AND user_id = $2`
)

// Rows that are found through others come first.
var (
	ofUser = [][2]string{
		{"results", `organisation = $1 AND call_id IN (SELECT id FROM calls WHERE ` + byUser + `)`},
		{"run_events", `run IN (SELECT id FROM runs WHERE ` + byUser + `)`},
		{"events", `scope IN (SELECT id FROM conversations WHERE ` + byUser + `)`},
		{"calls", byUser}, {"runs", byUser}, {"conversations", byUser},
	}
	// A table that is byOwner stores [tool.User.Person] as its user_id.
	ofPerson = [][2]string{
		{"approvals", byPerson}, {"remembered_approvals", byPerson}, {"grants", byPerson},
		{"files", byOwner}, {"addresses", byOwner}, {"follow_ups", byOwner}, {"deliveries", byOwner}, {"mcp_notes", byOwner},
		{"river_job", `args->>'organisation' = $1 AND args->>'user' = $2`},
	}
)

// PoolsOf lists the pools in which somebody has this id.
func (r Reader) PoolsOf(organisation, userID string) ([]string, error) {
	const byID = ` WHERE organisation = $1 AND user_id = $2 AND user_id <> ''`
	pools, err := all(r, scalar[string], `SELECT user_pool FROM calls`+byID+` UNION SELECT user_pool FROM runs`+byID+
		` UNION SELECT user_pool FROM conversations`+byID+` UNION SELECT user_pool FROM learned_requests`+byID, organisation, userID)
	people, peopleErr := all(r, scalar[string],
		`SELECT person FROM grants`+byID+` UNION SELECT person FROM remembered_approvals`+byID, organisation, userID)
	for _, person := range people {
		pools = append(pools, poolOf(tool.UserOf(person).Pool))
	}
	tokens, tokensErr := r.tokensOf(organisation, userID)
	for _, token := range tokens {
		pools = append(pools, poolOf(token.User.Pool))
	}
	slices.Sort(pools)
	return slices.Compact(pools), errors.Join(err, peopleErr, tokensErr)
}

// EraseUser deletes what an end user did and stored. Counters stay, as they name nobody and a limit must not start again.
func (t *Tx) EraseUser(organisation string, user tool.User) (Erased, error) {
	args := []any{organisation, user.ID, poolOf(user.Pool)}
	unfinished, err := orZero(t.Reader, scalar[string], `SELECT id FROM runs WHERE `+byUser+` AND phase <> 'ended'
		UNION ALL SELECT id FROM calls WHERE `+byUser+` AND status IN ('pending', 'running')
		UNION ALL SELECT id FROM events WHERE status = 'open' AND scope IN (SELECT id FROM conversations WHERE `+byUser+`) LIMIT 1`, args...)
	if err != nil {
		return nil, err
	}
	if unfinished != "" {
		return nil, fault.Conflict.New("%s of this user has not finished; cancel it, deny it or wait for it, and ask again", unfinished)
	}
	erased := Erased{}
	for _, rows := range ofUser {
		err = errors.Join(err, t.erase(erased, rows[0], rows[1], args...))
	}
	for _, rows := range ofPerson {
		err = errors.Join(err, t.erase(erased, rows[0], rows[1], organisation, user.Person()))
	}
	erased["notifications"] = erased["river_job"]
	delete(erased, "river_job")
	tokens, tokensErr := t.tokensOf(organisation, user.ID)
	for _, token := range tokens {
		if poolOf(token.User.Pool) == poolOf(user.Pool) {
			err = errors.Join(err, t.erase(erased, "api_keys", `id = $1`, token.ID), t.erase(erased, "changes", `object_id = $1`, token.ID))
		}
	}
	return erased, errors.Join(err, tokensErr)
}

// tokensOf goes by the audit log, which holds the user's claims for revoked tokens too.
func (r Reader) tokensOf(organisation, userID string) (tokens []Key, _ error) {
	type creation struct {
		Key Key `json:"spec"`
	}
	changes, err := all(r, record[creation], `SELECT record FROM changes WHERE organisation = $1 AND kind = 'keys'`, organisation)
	for _, change := range changes {
		if change.Key.User != nil && change.Key.User.ID == userID {
			tokens = append(tokens, change.Key)
		}
	}
	return tokens, err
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
	{"calls", "call", `id < $2 AND status IN ('succeeded', 'failed') AND unresolved = 0 AND ` + parentDone + ` AND ` + runDone,
		`results WHERE call_id = $1`},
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
