package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
)

// Restoring says how a backup is restored.
type Restoring struct {
	// Replace discards what the database holds.
	Replace bool
	// Resume lets unfinished work go on, which is right only if it went on nowhere after the backup.
	Resume bool
}

// Restore puts a backup, of this format or an older one, into a database that no server is using: all of it or none.
// It returns the work that had not finished.
func Restore(ctx context.Context, file string, at Location, how Restoring) (_ Unfinished, err error) {
	var work Unfinished
	// An older backup is upgraded, so work on a copy.
	scratch, err := copyToScratch(file)
	defer func() { _ = os.Remove(scratch) }()
	if err != nil {
		return work, err
	}
	backup, err := sql.Open("sqlite", sqliteSource(scratch))
	if err != nil {
		return work, err
	}
	defer func() { _ = backup.Close() }()
	if err := checkBackup(ctx, backup); err != nil {
		return work, fmt.Errorf("%s: %w", file, err)
	}
	s, err := Open(ctx, at)
	if err != nil {
		return work, err
	}
	defer func() { err = errors.Join(err, s.EndLease(context.WithoutCancel(ctx)), s.Close()) }()
	if err := s.checkUnused(how.Replace); err != nil {
		return work, err
	}
	err = inTransaction(ctx, backup, func(from *sql.Tx) error {
		return inTransaction(ctx, s.writer, func(to *sql.Tx) error {
			if work, err = endUnfinished(ctx, from, how.Resume); err != nil {
				return err
			}
			if err := copyTables(from, to, from); err != nil {
				return err
			}
			return s.restoreJobs(ctx, from, to)
		})
	})
	return work, err
}

func copyToScratch(file string) (name string, err error) {
	original, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer func() { _ = original.Close() }()
	scratch, err := os.CreateTemp("", "toolcrib-restore")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(scratch, original)
	return scratch.Name(), errors.Join(err, scratch.Close())
}

func checkBackup(ctx context.Context, backup *sql.DB) error {
	var verdict string
	if backup.QueryRowContext(ctx, `SELECT quick_check, (SELECT count(*) FROM `+jobsTable+`) FROM pragma_quick_check`).
		Scan(&verdict, new(int)) != nil || verdict != "ok" {
		return errors.New("it is damaged or cut short, or toolcrib backup did not make it")
	}
	if _, err := storedFormat(ctx, goose.DialectSQLite3, backup); err != nil {
		return err
	}
	return upgradeFile(ctx, backup, math.MaxInt64)
}

func (s *Store) checkUnused(replace bool) error {
	if s.Shared() {
		live, err := orZero(s.Reader, scalar[int], `SELECT count(*) FROM servers WHERE id <> $1 AND expires_at > `+databaseNow, s.Server)
		if err != nil {
			return err
		}
		if live > 0 {
			return errors.New("a Toolcrib server is using the database; stop them all, and allow 10 seconds for one that was killed")
		}
	}
	organisations, err := s.Organisations()
	if len(organisations) > 0 && !replace {
		return ErrNotEmpty
	}
	return err
}

// savedJob is a job of any kind, as its JSON.
type savedJob struct{ kind, args string }

func (j savedJob) Kind() string                 { return j.kind }
func (j savedJob) MarshalJSON() ([]byte, error) { return []byte(j.args), nil }

func (s *Store) restoreJobs(ctx context.Context, from, to *sql.Tx) error {
	client, err := river.NewClient(jobDriver(s.writer, s.Shared()), &river.Config{MaxAttempts: jobAttempts})
	if err != nil {
		return err
	}
	if _, err := to.Exec(`DELETE FROM river_job`); err != nil {
		return err
	}
	jobs, err := all(readerOf(from), func(j *savedJob) []any { return []any{&j.kind, &j.args} }, `SELECT kind, args FROM `+jobsTable)
	for i := 0; i < len(jobs) && err == nil; i++ {
		_, err = client.InsertTx(ctx, to, jobs[i], nil)
	}
	return err
}
