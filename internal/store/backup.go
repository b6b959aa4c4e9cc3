package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// A backup is a SQLite file whatever it was made from, so it also moves data between the two engines.
// River's tables differ between them, so unfinished jobs travel in a table of their own.
const jobsTable = "backup_jobs"

// ErrNotEmpty means that a restore would overwrite something.
var ErrNotEmpty = errors.New("the database already holds data")

// Backup writes one moment of a database to a new file, while servers go on using it. It changes nothing there.
func Backup(ctx context.Context, at Location, file string) (err error) {
	source, dialect, err := attach(at)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	format, err := storedFormat(ctx, dialect, source)
	if err != nil {
		return fmt.Errorf("read the database: %w", err)
	}
	// Only a whole backup gets the name.
	partial, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".partial")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	target, err := sql.Open("sqlite", sqliteSource(partial.Name())+"&_pragma=synchronous(FULL)")
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	if err := errors.Join(fill(ctx, target, format, source, at.Postgres != ""), target.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), file)
}

func attach(at Location) (*sql.DB, goose.Dialect, error) {
	if at.Postgres != "" {
		config, err := postgresConfig(at.Postgres)
		if err != nil {
			return nil, "", err
		}
		return stdlib.OpenDB(*config), goose.DialectPostgres, nil
	}
	path := filepath.Join(at.Folder, databaseFile)
	if _, err := os.Stat(path); err != nil {
		return nil, "", fmt.Errorf("there is no database; name its folder with --data, or its address with --database (%w)", err)
	}
	db, err := sql.Open("sqlite", sqliteSource(path)+"&_pragma=query_only(1)")
	return db, goose.DialectSQLite3, err
}

func storedFormat(ctx context.Context, dialect goose.Dialect, db *sql.DB) (int64, error) {
	if _, err := db.ExecContext(ctx, `SELECT count(*) FROM organisations`); err != nil {
		return 0, err
	}
	provider, err := migrator(dialect, db)
	if err != nil {
		return 0, err
	}
	return formatOf(ctx, provider)
}

func upgradeFile(ctx context.Context, db *sql.DB, format int64) error {
	provider, err := migrator(goose.DialectSQLite3, db)
	if err == nil {
		_, err = provider.UpTo(ctx, format)
	}
	return err
}

func fill(ctx context.Context, target *sql.DB, format int64, source *sql.DB, postgres bool) error {
	if err := upgradeFile(ctx, target, format); err != nil {
		return err
	}
	moment := &sql.TxOptions{ReadOnly: true}
	if postgres {
		moment.Isolation = sql.LevelRepeatableRead
	}
	from, err := source.BeginTx(ctx, moment)
	if err != nil {
		return err
	}
	defer func() { _ = from.Rollback() }()
	return inTransaction(ctx, target, func(to *sql.Tx) error {
		if err := copyTables(from, to, to); err != nil {
			return err
		}
		jobs, err := river.NewClient(jobDriver(source, postgres), &river.Config{})
		if err != nil {
			return err
		}
		return saveJobs(ctx, jobs, from, to)
	})
}

func saveJobs(ctx context.Context, jobs *river.Client[*sql.Tx], from, to *sql.Tx) error {
	_, err := to.Exec(`CREATE TABLE ` + jobsTable + ` (kind TEXT NOT NULL, args TEXT NOT NULL)`)
	unfinished := river.NewJobListParams().First(1000).
		States(rivertype.JobStateAvailable, rivertype.JobStateRunning, rivertype.JobStateRetryable, rivertype.JobStateScheduled)
	for err == nil {
		var page *river.JobListResult
		if page, err = jobs.JobListTx(ctx, from, unfinished); err != nil || len(page.Jobs) == 0 {
			break
		}
		for i := 0; i < len(page.Jobs) && err == nil; i++ {
			_, err = to.Exec(`INSERT INTO `+jobsTable+` VALUES ($1, $2)`, page.Jobs[i].Kind, string(page.Jobs[i].EncodedArgs))
		}
		unfinished = unfinished.After(page.LastCursor)
	}
	return err
}

func inTransaction(ctx context.Context, db *sql.DB, do func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// copyTables replaces the rows of each of the product's tables, whose names it reads from the backup's side.
func copyTables(from, to, backup *sql.Tx) error {
	tables, err := all(readerOf(backup), scalar[string], `SELECT name FROM sqlite_master WHERE type = 'table'
		AND name NOT IN ('servers', 'goose_db_version', 'sqlite_sequence', $1)`, jobsTable)
	for _, table := range tables {
		if err := copyTable(from, to, `"`+strings.ReplaceAll(table, `"`, `""`)+`"`); err != nil {
			return fmt.Errorf("copy %s: %w", table, err)
		}
	}
	return err
}

func copyTable(from, to *sql.Tx, table string) error {
	if _, err := to.Exec(`DELETE FROM ` + table); err != nil {
		return err
	}
	rows, err := from.Query(`SELECT * FROM ` + table)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	values, places, marks := make([]any, len(names)), make([]any, len(names)), make([]string, len(names))
	for i, name := range names {
		names[i], places[i], marks[i] = `"`+strings.ReplaceAll(name, `"`, `""`)+`"`, &values[i], fmt.Sprint("$", i+1)
	}
	insert, err := to.Prepare(fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s)`, table, strings.Join(names, ", "), strings.Join(marks, ", ")))
	for err == nil && rows.Next() {
		if err = rows.Scan(places...); err == nil {
			_, err = insert.Exec(values...)
		}
	}
	return errors.Join(err, rows.Err())
}
