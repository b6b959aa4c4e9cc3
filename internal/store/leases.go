package store

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// leaseTime is how long a server may be silent before its unfinished work goes to another.
	leaseTime = 10 * time.Second
	// leaseMargin has a server give its lease up before any other can count it as over.
	leaseMargin = time.Second
	// databaseNow is the one clock that leases go by.
	databaseNow = `(extract(epoch FROM clock_timestamp()) * 1000000)::bigint`
)

// ErrSuperseded means that the row changed since it was read: someone else carries the work on.
var ErrSuperseded = errors.New("the work was taken over")

// Lease is a running call or run, and the server that holds it.
type Lease struct {
	Organisation, ID, Server string
	Fence                    int64
}

// Term is a period in which the server's lease never lapsed, so that none of its work was taken over.
type Term int64

// ownLease is what a server knows of its own lease.
type ownLease struct {
	mu    sync.Mutex
	term  Term
	until time.Time
}

func (t *ownLease) current() (term Term, held bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.term, time.Now().Before(t.until)
}

func (t *ownLease) extend(from time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !time.Now().Before(t.until) {
		t.term++
	}
	if until := from.Add(leaseTime - leaseMargin); until.After(t.until) {
		t.until = until
	}
}

func (s *Store) takeLease(ctx context.Context) error {
	if s.Shared() {
		return s.RenewLease(ctx)
	}
	// The folder lock proves that whoever was working on these jobs is gone.
	return s.Write(ctx, func(tx *Tx) error {
		return tx.exec(`UPDATE river_job SET state = 'available' WHERE state = 'running'`)
	})
}

// RenewLease tells the other servers that this one is alive. It does not queue behind other writes.
func (s *Store) RenewLease(ctx context.Context) error {
	asked := time.Now()
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	_, err := s.own.ExecContext(ctx, `INSERT INTO servers (id, expires_at) VALUES ($1, `+databaseNow+` + $2)
		ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`, s.Server, leaseTime.Microseconds())
	if err == nil {
		s.lease.extend(asked)
	}
	return unavailable(err)
}

// Term returns the present term, for work that is about to be leased.
func (s *Store) Term(ctx context.Context) (Term, error) {
	term, held := s.lease.current()
	if held || !s.Shared() {
		return term, nil
	}
	err := s.RenewLease(ctx)
	term, _ = s.lease.current()
	return term, err
}

// Holds reports whether work leased in a term is certain to be this server's still.
func (s *Store) Holds(term Term) bool {
	current, held := s.lease.current()
	return !s.Shared() || held && current == term
}

// EndLease lets other servers take this one's work at once.
func (s *Store) EndLease(ctx context.Context) error {
	if !s.Shared() {
		return nil
	}
	_, err := s.own.ExecContext(ctx, `DELETE FROM servers WHERE id = $1 OR expires_at < `+databaseNow, s.Server)
	return unavailable(err)
}

// leases lists the running work that no other live server holds.
func (s *Store) leases(running string) ([]Lease, error) {
	query, args := `SELECT organisation, id, server, fence FROM `+running, []any(nil)
	if s.Shared() {
		query, args = query+` AND server NOT IN (SELECT id FROM servers WHERE id <> $1 AND expires_at > `+databaseNow+`)`, []any{s.Server}
	}
	return all(s.Reader, func(l *Lease) []any { return []any{&l.Organisation, &l.ID, &l.Server, &l.Fence} }, query, args...)
}
