package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	"golang.org/x/sync/errgroup"
)

//go:embed toolcrib.yaml
var config []byte

// bench is what every measurement of a server shares.
type bench struct {
	folder, program, key string
	upstream, proxy      *process
}

func (b *bench) open(ctx context.Context) (err error) {
	if b.folder, err = os.MkdirTemp("", "toolcrib-bench"); err != nil {
		return err
	}
	if b.key, b.program = rand.Text()+rand.Text(), *binary; b.program == "" {
		b.program = filepath.Join(b.folder, "toolcrib")
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", b.program, "github.com/toolcrib/toolcrib").CombinedOutput(); err != nil {
			return fmt.Errorf("build toolcrib: %w\n%s", err, output)
		}
	}
	storage := "PostgreSQL, whose own CPU is not counted"
	if *database == "" {
		storage = "SQLite in " + os.TempDir()
	}
	fmt.Printf("%s/%s, %d cores, %s, %s; %v a row\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), storage, *duration)
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if b.upstream, err = start(ctx, []string{roleVariable + "=" + upstreamRole}, self); err != nil {
		return err
	}
	b.proxy, err = start(ctx, []string{roleVariable + "=" + b.upstream.url}, self)
	return err
}

func (b *bench) close() {
	b.proxy.stop()
	b.upstream.stop()
	_ = os.RemoveAll(b.folder)
}

// setup is where a server differs from the usual one.
type setup struct {
	binary, upstream string
	config           []byte
	// database is -database unless set. Where there is none, or sqlite is set, the server uses SQLite.
	database string
	sqlite   bool
}

// rig is one Toolcrib, on an empty database of its own.
type rig struct {
	*bench
	setup    setup
	name     string
	toolcrib *process
}

func (b *bench) serve(ctx context.Context, s setup) (*rig, error) {
	s.binary, s.upstream = cmp.Or(s.binary, b.program), cmp.Or(s.upstream, b.upstream.url)
	if s.database = cmp.Or(s.database, *database); s.sqlite {
		s.database = ""
	}
	if s.config == nil {
		s.config = config
	}
	r := &rig{bench: b, setup: s, name: "bench_" + strings.ToLower(rand.Text())}
	file := filepath.Join(b.folder, r.name+".yaml")
	if err := errors.Join(os.WriteFile(file, s.config, 0o600), r.inPostgres("CREATE SCHEMA "+r.name)); err != nil {
		return nil, err
	}
	err := r.start(ctx, "--config", file)
	if err != nil {
		r.close()
	}
	return r, err
}

func (r *rig) start(ctx context.Context, flags ...string) error {
	address, err := url.Parse(r.setup.database)
	if err != nil {
		return err
	}
	if query := address.Query(); r.setup.database != "" {
		query.Set("search_path", r.name)
		address.RawQuery = query.Encode()
	}
	env := []string{
		"UPSTREAM=" + r.setup.upstream, "TOOLCRIB_DATABASE=" + address.String(),
		"TOOLCRIB_ADMIN_KEY=" + r.key, "TOOLCRIB_MASTER_KEY=master" + r.key,
	}
	r.toolcrib, err = start(ctx, env, r.setup.binary, append([]string{
		"serve", "--listen", "127.0.0.1:0", "--data", filepath.Join(r.folder, r.name),
		"--allow-address", strings.TrimPrefix(r.setup.upstream, "http://"),
	}, flags...)...)
	return err
}

func (r *rig) close() {
	r.toolcrib.stop()
	_ = r.inPostgres("DROP SCHEMA " + r.name + " CASCADE")
}

func (r *rig) inPostgres(statement string) error {
	if r.setup.database == "" {
		return nil
	}
	db, err := sql.Open("pgx", *database)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	_, err = db.Exec(statement)
	return err
}

func (r *rig) api(method, path, body string, want ...string) request {
	return request{method: method, url: r.toolcrib.url + path, body: body, header: r.header(), want: want}
}

// fill makes calls of one tool in batches, as a hundred users, and checks their status.
func (r *rig) fill(ctx context.Context, calls int, tool, status string) error {
	const batch = 100
	entries := strings.Repeat(fmt.Sprintf(`,{"tool":%q,"arguments":%s}`, tool, arguments), batch)[1:]
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	for i := range calls / batch {
		body := fmt.Sprintf(`{"calls":[%s],"user":{"id":"user_%d"}}`, entries, i%100)
		fill := r.api(http.MethodPost, "/api/v1/agents/bench/calls/batch", body, `"status":"`+status+`"`)
		fill.refuse = []string{`"status":"failed"`}
		group.Go(func() error { return fill.send(ctx, http.DefaultClient, new(bytes.Buffer)) })
	}
	return group.Wait()
}
