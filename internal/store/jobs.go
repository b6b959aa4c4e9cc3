package store

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

// Job is background work, stored as JSON under its kind.
type Job = river.JobArgs

const (
	jobTimeout = 2 * time.Minute
	// With River's backoff, the attempts spread over about three days.
	jobAttempts = 17
)

func jobDriver(db *sql.DB, postgres bool) riverdriver.Driver[*sql.Tx] {
	if postgres {
		return riverdatabasesql.New(db)
	}
	return riversqlite.New(db)
}

// jobClient is River's. As a generic type, its methods would be compiled again in every package that can reach a store.
type jobClient interface {
	Start(context.Context) error
	StopAndCancel(context.Context) error
	InsertTx(context.Context, *sql.Tx, river.JobArgs, *river.InsertOpts) (*rivertype.JobInsertResult, error)
}

func (s *Store) openJobs(ctx context.Context) error {
	driver := jobDriver(s.writer, s.Shared())
	logger := slog.New(warningsOnly{slog.Default().Handler()})
	tables, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: logger})
	if err != nil {
		return err
	}
	if _, err := tables.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	s.workers = river.NewWorkers()
	s.jobs, err = river.NewClient(driver, &river.Config{
		ID:                   s.Server,
		Logger:               logger,
		Workers:              s.workers,
		Queues:               map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 16}},
		FetchPollInterval:    500 * time.Millisecond,
		MaxAttempts:          jobAttempts,
		JobTimeout:           jobTimeout,
		RescueStuckJobsAfter: jobTimeout + time.Minute,
	})
	return err
}

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// Work sets the function that does one kind of job. A job that fails is retried. Call it before StartJobs.
func Work[J Job](s *Store, do func(context.Context, J) error) {
	river.AddWorker(s.workers, river.WorkFunc(func(ctx context.Context, job *river.Job[J]) error { return do(ctx, job.Args) }))
}

// StartJobs works on jobs until StopJobs.
func (s *Store) StartJobs(ctx context.Context) error { return s.jobs.Start(context.WithoutCancel(ctx)) }

// RescueJobs offers the jobs of servers whose lease is over to the others. River itself would wait for their timeout.
func (s *Store) RescueJobs(ctx context.Context) error {
	_, err := s.writer.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'
		AND attempted_by[cardinality(attempted_by)] NOT IN (SELECT id FROM servers WHERE id = $1 OR expires_at > `+databaseNow+`)`, s.Server)
	return unavailable(err)
}

// StopJobs interrupts the running jobs, which are retried later.
func (s *Store) StopJobs(ctx context.Context) error { return s.jobs.StopAndCancel(ctx) }

// Enqueue adds a job that exists only if the change commits.
func (t *Tx) Enqueue(job Job) error {
	t.changed = true
	_, err := t.store.jobs.InsertTx(t.ctx, t.tx, job, nil)
	return unavailable(err)
}
