package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// batches sends statements to PostgreSQL, any number in one round trip.
type batches struct {
	ctx  context.Context
	conn *pgx.Conn
}

const lockAll = `SELECT pg_advisory_xact_lock(hashtextextended(key, 0)) FROM unnest($1::text[]) key`

// send implements [sender]. A lone round trip is a transaction by itself.
func (b batches) send(locks []string, statements []statement, last bool) error {
	batch, begun := new(pgx.Batch), b.conn.PgConn().TxStatus() != 'I'
	if !begun && !last {
		batch.Queue(`BEGIN`)
	}
	if len(locks) > 0 {
		batch.Queue(lockAll, locks)
	}
	for _, s := range statements {
		switch queued := batch.Queue(s.query, s.args...); {
		case s.row != nil:
			queued.Query(func(from pgx.Rows) error { return s.read(from) })
		case s.touched != nil:
			queued.Exec(func(tag pgconn.CommandTag) error {
				*s.touched = tag.RowsAffected() > 0
				return nil
			})
		}
	}
	if begun && last {
		batch.Queue(`COMMIT`)
	}
	return b.conn.SendBatch(b.ctx, batch).Close()
}

func (s *Store) inBatches(use func(batches) error) error {
	ctx := s.watchdog.context()
	conn, err := s.lanes.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return conn.Raw(func(driver any) error {
		b := batches{ctx, driver.(*stdlib.Conn).Conn()}
		err := use(b)
		if err != nil && b.conn.PgConn().TxStatus() != 'I' {
			_, rollbackErr := b.conn.Exec(ctx, `ROLLBACK`)
			return errors.Join(err, rollbackErr)
		}
		return err
	})
}

// postInBatches commits a group of entries in two round trips at most.
func (s *Store) postInBatches(group []*write) {
	s.health.note(s.sendGroup(group, 3))
}

// lookUpTogether tries once, as a second try would hand some rows over twice.
func (s *Store) lookUpTogether(group []*write) {
	err := s.inBatches(func(b batches) error { return newBooks().post(b, group) })
	for _, w := range group {
		w.err = unavailable(err)
	}
}

// sendGroup splits a group that PostgreSQL refuses, so that one entry's fault is not the others'.
func (s *Store) sendGroup(group []*write, tries int) error {
	err := s.inBatches(func(b batches) error { return newBooks().post(b, group) })
	switch code := codeOf(err); {
	case err == nil:
		return nil
	case code == deadlock || code == duplicate && tries > 1:
		return s.sendGroup(group, tries-1)
	case code != "" && len(group) > 1:
		return errors.Join(s.sendGroup(group[:len(group)/2], 3), s.sendGroup(group[len(group)/2:], 3))
	}
	for _, w := range group {
		w.err = unavailable(err)
	}
	return err
}
