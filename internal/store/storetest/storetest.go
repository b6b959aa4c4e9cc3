// Package storetest gives tests an empty database of each engine.
package storetest

import (
	"crypto/rand"
	"database/sql"
	"flag"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store"
)

var postgresOnly = flag.Bool("postgres-only", false, "skip the tests on SQLite, which the race detector makes very slow")

// Database is a data folder, and a PostgreSQL address unless SQLite is meant.
type Database struct {
	Folder   string
	Postgres string
}

// SQLite returns an empty data folder.
func SQLite(t *testing.T) Database {
	if *postgresOnly {
		t.Skip("-postgres-only is set")
	}
	return Database{Folder: t.TempDir()}
}

// Postgres creates a schema of its own in the database that TOOLCRIB_TEST_POSTGRES names.
func Postgres(t *testing.T) Database {
	t.Helper()
	address, err := url.Parse(os.Getenv("TOOLCRIB_TEST_POSTGRES"))
	if err != nil || address.Scheme == "" {
		Missing(t, "TOOLCRIB_TEST_POSTGRES does not name a PostgreSQL database")
	}
	admin, err := sql.Open("pgx", address.String())
	if err != nil {
		t.Fatal(err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	if _, err := admin.Exec("CREATE SCHEMA " + schema); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = admin.Exec("DROP SCHEMA " + schema + " CASCADE")
		_ = admin.Close()
	})
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return Database{Folder: t.TempDir(), Postgres: address.String()}
}

// Missing skips a test for want of a program, and fails it in CI.
func Missing(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Each runs a test on both engines.
func Each(t *testing.T, test func(*testing.T, Database)) {
	t.Helper()
	t.Parallel()
	for name, create := range map[string]func(*testing.T) Database{"sqlite": SQLite, "postgres": Postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, create(t))
		})
	}
}

// Open opens the database; the caller closes it.
func (d Database) Open(t *testing.T) *store.Store {
	t.Helper()
	opened, err := store.Open(t.Context(), store.Location(d))
	if err != nil {
		t.Fatal(err)
	}
	return opened
}
