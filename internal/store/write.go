package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

const (
	lockQuery = `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`
	// PostgreSQL's codes for failures that another try can mend.
	deadlock  = "40P01"
	duplicate = "23505"
)

// ErrUnavailable wraps every failure of the database itself.
var ErrUnavailable = errors.New("the database is unavailable")

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// Write applies a change atomically and returns once it is on disk. On SQLite concurrent changes share one
// commit, so apply must be quick, and may run again when another change in its group fails.
// ctx only bounds the wait for a turn: once a change is taken, its outcome is always reported.
func (s *Store) Write(ctx context.Context, apply func(*Tx) error) error {
	return s.enqueue(ctx, s.changes, &write{apply: apply})
}

// InOrder joins the parts of one change, of which any may be nil. It is nil if they all are.
func InOrder(parts ...func(*Tx) error) func(*Tx) error {
	if !slices.ContainsFunc(parts, func(part func(*Tx) error) bool { return part != nil }) {
		return nil
	}
	return func(tx *Tx) (err error) {
		for _, part := range parts {
			if part != nil && err == nil {
				err = part(tx)
			}
		}
		return err
	}
}

// commitAll commits a group. The ledger's entries in it go last, as one change.
func (s *Store) commitAll(group []*write) {
	changes := slices.DeleteFunc(slices.Clone(group), func(w *write) bool { return w.entry != nil })
	entries := slices.DeleteFunc(slices.Clone(group), func(w *write) bool { return w.entry == nil })
	// What the ledger has read stays true for as long as nothing else writes.
	var known *books
	if !s.Shared() {
		if known, s.books = s.books, nil; len(changes) > 0 || known.tooLarge() {
			known = nil
		}
		defer s.prepareStatements()
	}
	var posted *books
	ledger := &write{apply: func(tx *Tx) error {
		posted, known = cmp.Or(known, newBooks()), nil
		return posted.post(tx, entries)
	}}
	if len(entries) > 0 {
		changes = append(changes, ledger)
	}
	for len(changes) > 0 {
		changes = s.commit(changes)
	}
	for _, w := range entries {
		w.err = cmp.Or(ledger.err, w.err)
	}
	if ledger.err == nil && posted != nil {
		s.books = posted
	}
}

// commit applies a group in one transaction, and returns the writes that must be applied again.
func (s *Store) commit(group []*write) (again []*write) {
	ctx := s.watchdog.context()
	sqlTx, err := s.writer.BeginTx(ctx, nil)
	if err == nil {
		tx := &Tx{store: s, ctx: ctx, tx: sqlTx, statements: map[string]*sql.Stmt{}}
		tx.Reader = Reader{tx.query}
		for i, w := range group {
			tx.changed = false
			w.err = fault.Contain(func() error { return w.apply(tx) })
			if w.err == nil || !tx.changed && !errors.Is(w.err, ErrUnavailable) {
				continue
			}
			_ = sqlTx.Rollback()
			if codeOf(w.err) == deadlock {
				return group
			}
			return slices.Concat(group[:i], group[i+1:])
		}
		err = sqlTx.Commit()
	}
	if s.health.note(err); err != nil {
		for _, w := range group {
			w.err = unavailable(err)
		}
	}
	return nil
}

// codeOf is empty unless PostgreSQL refused a statement, and so committed nothing.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.SeverityUnlocalized == "ERROR" {
		return refusal.Code
	}
	return ""
}

// prepareStatements runs between transactions, as SQLite's one connection is taken during them.
func (s *Store) prepareStatements() {
	for query, statement := range s.statements {
		if statement != nil {
			continue
		}
		if prepared, err := s.writer.Prepare(query); err == nil {
			s.statements[query] = prepared
		} else {
			delete(s.statements, query)
		}
	}
}

// Tx is a change in progress. Its reads see its own writes.
type Tx struct {
	Reader
	store      *Store
	ctx        context.Context
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	changed    bool
}

// Lock keeps other servers from the same key until the commit. SQLite has no other servers.
func (t *Tx) Lock(key string) error {
	if !t.store.Shared() {
		return nil
	}
	_, err := t.tx.ExecContext(t.ctx, lockQuery, key)
	return unavailable(err)
}

// prepared is nil until the query has been prepared, and on PostgreSQL, whose driver does that itself.
func (t *Tx) prepared(query string) *sql.Stmt {
	if statement, ok := t.statements[query]; ok || t.store.Shared() {
		return statement
	}
	statement := t.store.statements[query]
	if statement == nil {
		t.store.statements[query] = nil
		return nil
	}
	t.statements[query] = t.tx.Stmt(statement)
	return t.statements[query]
}

func (t *Tx) query(s statement) error {
	if prepared := t.prepared(s.query); prepared != nil {
		return s.readAndClose(prepared.Query(s.args...)) //nolint:rowserrcheck // read checks
	}
	return s.readAndClose(t.tx.QueryContext(t.ctx, s.query, s.args...)) //nolint:rowserrcheck // read checks
}

// send implements [sender], one statement after another.
func (t *Tx) send(locks []string, statements []statement, _ bool) (err error) {
	for i := 0; i < len(locks) && err == nil; i++ {
		err = t.Lock(locks[i])
	}
	for i := 0; i < len(statements) && err == nil; i++ {
		switch s := statements[i]; {
		case s.row != nil:
			err = t.query(s)
		case s.touched != nil:
			*s.touched, err = t.change(s.query, s.args...)
		default:
			err = t.exec(s.query, s.args...)
		}
	}
	return err
}

func (t *Tx) do(statements ...statement) error { return t.send(nil, statements, false) }

// count runs a statement and says how many rows it touched.
func (t *Tx) count(query string, args ...any) (rows int64, err error) {
	var result sql.Result
	if statement := t.prepared(query); statement != nil {
		result, err = statement.Exec(args...)
	} else {
		result, err = t.tx.ExecContext(t.ctx, query, args...)
	}
	if err == nil {
		rows, err = result.RowsAffected()
	}
	t.changed = t.changed || rows > 0
	return rows, unavailable(err)
}

func (t *Tx) change(query string, args ...any) (touched bool, err error) {
	rows, err := t.count(query, args...)
	return rows > 0, err
}

func (t *Tx) exec(query string, args ...any) error {
	_, err := t.change(query, args...)
	return err
}

// require runs a statement that must touch a row, and returns otherwise when it does not.
func (t *Tx) require(otherwise error, query string, args ...any) error {
	touched, err := t.change(query, args...)
	if err == nil && !touched {
		return otherwise
	}
	return err
}
