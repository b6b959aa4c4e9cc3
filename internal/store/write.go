package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

const (
	maxGroup  = 256
	crowd     = 3
	linger    = 500 * time.Microsecond
	lockQuery = `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`
	deadlock  = "40P01"
)

// ErrUnavailable wraps every failure of the database itself.
var ErrUnavailable = errors.New("the database is unavailable")

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

type write struct {
	apply func(*Tx) error
	err   error
	done  chan struct{}
}

// Write applies a change atomically and returns once it is on disk. Concurrent changes share one
// commit, so apply must be quick, and may run again when another change in its group fails.
// ctx only bounds the wait for a turn: once a change is taken, its outcome is always reported.
func (s *Store) Write(ctx context.Context, apply func(*Tx) error) error {
	w := &write{apply: apply, done: make(chan struct{})}
	select {
	case s.writes <- w:
		<-w.done
		return w.err
	case <-s.closing:
		return unavailable(errors.New("the server is stopping"))
	case <-ctx.Done():
		return ctx.Err()
	}
}

// InOrder joins the parts of one change, of which any may be nil.
func InOrder(parts ...func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) (err error) {
		for _, part := range parts {
			if part != nil && err == nil {
				err = part(tx)
			}
		}
		return err
	}
}

func (s *Store) writeLoop() {
	group := make([]*write, 0, maxGroup)
	for {
		select {
		case first := <-s.writes:
			// A commit costs far more than a row. When others have been writing too, let them catch up.
			if len(group) >= crowd {
				time.Sleep(linger)
			}
			group = s.gather(append(group[:0], first))
		case <-s.closing:
			return
		}
		for rest := group; len(rest) > 0; {
			rest = s.commit(rest)
		}
		s.prepareStatements()
		for _, w := range group {
			close(w.done)
		}
		clear(group)
	}
}

func (s *Store) gather(group []*write) []*write {
	for len(group) < maxGroup {
		select {
		case w := <-s.writes:
			group = append(group, w)
		default:
			return group
		}
	}
	return group
}

// commit applies a group in one transaction, and returns the writes that must be applied again.
func (s *Store) commit(group []*write) (again []*write) {
	ctx := s.watchdog.context()
	sqlTx, err := s.writer.BeginTx(ctx, nil)
	if err == nil {
		tx := &Tx{store: s, ctx: ctx, tx: sqlTx, statements: map[string]*sql.Stmt{}}
		tx.Reader = Reader{query: tx.query}
		for i, w := range group {
			tx.changed = false
			w.err = fault.Contain(func() error { return w.apply(tx) })
			if w.err == nil || !tx.changed && !errors.Is(w.err, ErrUnavailable) {
				continue
			}
			_ = sqlTx.Rollback()
			if pgErr, ok := errors.AsType[*pgconn.PgError](w.err); ok && pgErr.Code == deadlock {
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

func (t *Tx) query(query string, args ...any) (*sql.Rows, error) {
	if statement := t.prepared(query); statement != nil {
		return statement.Query(args...)
	}
	return t.tx.QueryContext(t.ctx, query, args...)
}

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
