package store

import (
	"context"
	"errors"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// purgePatience is how long a purge waits for readers of the old pages, such as a backup.
const purgePatience = 10 * time.Second

// PurgeDeleted takes what has been deleted out of SQLite's files, while writes wait. A deletion leaves the row's
// bytes in its page, in the pages that were split, and in the write-ahead log. PostgreSQL's files are its own to vacuum.
func (s *Store) PurgeDeleted(ctx context.Context) error {
	if s.Shared() {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	if _, err := s.writer.ExecContext(ctx, `VACUUM`); err != nil {
		return unavailable(err)
	}
	for deadline := time.Now().Add(purgePatience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if busy, err := s.emptyLog(ctx); err != nil || !busy {
			return unavailable(err)
		}
	}
	return fault.Unavailable.New(
		"the records are deleted, but stay in the database's files while a backup reads them; ask again when it has ended")
}

// emptyLog gives up quickly, as every write waits behind it.
func (s *Store) emptyLog(ctx context.Context) (busy bool, err error) {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return false, err
	}
	var usual string
	if err = conn.QueryRowContext(ctx, `PRAGMA busy_timeout`).Scan(&usual); err != nil {
		return false, errors.Join(err, conn.Close())
	}
	if _, err = conn.ExecContext(ctx, `PRAGMA busy_timeout = 50`); err == nil {
		err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int))
	}
	_, restoring := conn.ExecContext(ctx, `PRAGMA busy_timeout = `+usual)
	return busy, errors.Join(err, restoring, conn.Close())
}
