// Package store keeps all state in SQLite or PostgreSQL, with one set of queries for both.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/toolcrib/toolcrib/internal/util/id"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store reads through pools, and writes through goroutines that group commits.
type Store struct {
	Reader
	// Server names this process in the leases that it holds.
	Server string

	pools
	// postgres is nil on SQLite.
	postgres *pgx.ConnConfig
	folder   *flock.Flock

	lease    ownLease
	watchdog watchdog
	health   health

	queues
	closing    chan struct{}
	writerDone sync.WaitGroup
	// statements and books belong to SQLite's one writer.
	statements map[string]*sql.Stmt
	books      *books
	handles    handles

	workers *river.Workers
	jobs    jobClient
}

// Location is a data folder for SQLite, unless a postgres:// address is given.
type Location struct{ Folder, Postgres string }

// Open opens a database and brings it to the present format.
func Open(ctx context.Context, at Location) (*Store, error) {
	if at.Postgres != "" {
		return openPostgres(ctx, at.Postgres)
	}
	return openSQLite(ctx, at.Folder)
}

// openSQLite lets only one process use a data folder at a time.
func openSQLite(ctx context.Context, folder string) (*Store, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("another Toolcrib server is using the data folder %s; stop it, or give this one its own --data", folder)
	}
	source := sqliteSource(filepath.Join(folder, databaseFile))
	writer, writerErr := sql.Open("sqlite", source+"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate")
	readers, readersErr := sql.Open("sqlite", source+"&_pragma=query_only(1)")
	log, logErr := sql.Open("sqlite", source+"&_pragma=query_only(1)")
	if err := errors.Join(writerErr, readersErr, logErr); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return start(ctx, &Store{pools: pools{readers: limited(readers, 8), log: limited(log, 4), writer: limited(writer, 1)}, folder: lock})
}

const databaseFile = "toolcrib.db"

// sqliteSource sets the busy timeout first, as switching to WAL needs the lock too.
func sqliteSource(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(10000)"
}

func postgresConfig(address string) (*pgx.ConnConfig, error) {
	if !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") {
		return nil, errors.New("--database must be a postgres:// address; leave it out to use SQLite in the --data folder")
	}
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, fmt.Errorf("open PostgreSQL: %w", err)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	return config, nil
}

func openPostgres(ctx context.Context, address string) (*Store, error) {
	config, err := postgresConfig(address)
	if err != nil {
		return nil, err
	}
	// A server that is paused inside a transaction must not keep its locks from the others.
	// PgBouncer refuses this as a parameter of the connection.
	impatient := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '5s'`)
		return err
	})
	open := func(connections int) *sql.DB { return limited(stdlib.OpenDB(*config, impatient), connections) }
	return start(ctx, &Store{postgres: config, pools: pools{
		readers: open(6), log: open(4), writer: open(postgresWriters + 2), lanes: open(3), own: open(2),
	}})
}

func start(ctx context.Context, s *Store) (*Store, error) {
	s.Reader = Reader{func(query statement) error {
		return query.readAndClose(s.readers.QueryContext(s.watchdog.context(), query.query, query.args...)) //nolint:rowserrcheck // read checks
	}}
	s.Server = id.New("server")
	s.closing = make(chan struct{})
	s.handles.held = map[string][2]int64{}
	s.statements = map[string]*sql.Stmt{}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("prepare the database: %w", err), s.Close())
	}
	s.startWriters()
	if s.Shared() {
		s.watchdog.arm()
		s.writerDone.Go(s.watch)
	}
	if err := s.takeLease(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) migrate(ctx context.Context) error {
	dialect := goose.DialectSQLite3
	if s.Shared() {
		dialect = goose.DialectPostgres
		// Servers that start together take turns; the lock ends with the transaction.
		turn, err := s.writer.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = turn.Rollback() }()
		if _, err := turn.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
			return err
		}
		if _, err := turn.ExecContext(ctx, lockQuery, "migrations"); err != nil {
			return err
		}
	}
	provider, err := migrator(dialect, s.writer)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	if _, err := formatOf(ctx, provider); err != nil {
		return err
	}
	return s.openJobs(ctx)
}

func migrator(dialect goose.Dialect, db *sql.DB) (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(dialect, db, files)
}

func formatOf(ctx context.Context, provider *goose.Provider) (int64, error) {
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		return 0, fmt.Errorf("a newer Toolcrib wrote it (format %d; this one knows %d)", current, known)
	}
	return current, err
}

// Close finishes the writes under way and releases the data folder.
func (s *Store) Close() error {
	close(s.closing)
	s.writerDone.Wait()
	err := s.close()
	if s.folder != nil {
		err = errors.Join(err, s.folder.Unlock())
	}
	return err
}
