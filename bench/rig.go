package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	_ "embed"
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
	if b.proxy, err = start(ctx, []string{roleVariable + "=" + b.upstream.url}, self); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.folder, "toolcrib.yaml"), config, 0o600)
}

func (b *bench) close() {
	b.proxy.stop()
	b.upstream.stop()
	_ = os.RemoveAll(b.folder)
}

// rig is one Toolcrib, on an empty database of its own.
type rig struct {
	*bench
	name     string
	toolcrib *process
}

func (b *bench) serve(ctx context.Context) (*rig, error) {
	r := &rig{bench: b, name: "bench_" + strings.ToLower(rand.Text())}
	if err := inPostgres("CREATE SCHEMA " + r.name); err != nil {
		return nil, err
	}
	err := r.start(ctx, "--config", filepath.Join(b.folder, "toolcrib.yaml"))
	if err != nil {
		r.close()
	}
	return r, err
}

func (r *rig) start(ctx context.Context, flags ...string) error {
	address, err := url.Parse(*database)
	if err != nil {
		return err
	}
	if query := address.Query(); *database != "" {
		query.Set("search_path", r.name)
		address.RawQuery = query.Encode()
	}
	env := []string{"UPSTREAM=" + r.upstream.url, "TOOLCRIB_ADMIN_KEY=" + r.key, "TOOLCRIB_MASTER_KEY=master" + r.key, "TOOLCRIB_DATABASE=" + address.String()}
	r.toolcrib, err = start(ctx, env, r.program, append([]string{"serve", "--listen", "127.0.0.1:0", "--data", filepath.Join(r.folder, r.name),
		"--allow-address", strings.TrimPrefix(r.upstream.url, "http://")}, flags...)...)
	return err
}

func (r *rig) close() {
	r.toolcrib.stop()
	_ = inPostgres("DROP SCHEMA " + r.name + " CASCADE")
}

func inPostgres(statement string) error {
	if *database == "" {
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
