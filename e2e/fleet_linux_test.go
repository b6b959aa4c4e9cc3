package e2e_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// cluster is a PostgreSQL server of one test's own, so that it can be crashed.
type cluster struct {
	t                     *testing.T
	programs, folder, url string
	port                  int
	owner                 *syscall.Credential
}

func newCluster(t *testing.T) *cluster {
	initdb, _ := exec.LookPath("initdb")
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if initdb = cmp.Or(append([]string{initdb}, debian...)...); initdb == "" {
		storetest.Missing(t, "PostgreSQL's initdb is not installed")
	}
	// Not in the test's own folder, which the postgres user cannot enter.
	folder, err := os.MkdirTemp("/tmp", "toolcrib-cluster")
	check(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	c := &cluster{t: t, programs: filepath.Dir(initdb), folder: folder, port: free.Addr().(*net.TCPAddr).Port}
	c.url = fmt.Sprintf("postgres://toolcrib@127.0.0.1:%d/postgres", c.port)
	t.Cleanup(func() {
		_, _ = c.command("pg_ctl", "stop", "--mode", "immediate").Run(), os.RemoveAll(folder)
	})
	if os.Geteuid() == 0 {
		postgres, err := user.Lookup("postgres")
		check(t, err)
		uid, _ := strconv.Atoi(postgres.Uid)
		c.owner = &syscall.Credential{Uid: uint32(uid)}
		check(t, os.Chown(folder, uid, -1))
	}
	c.run("initdb", "--username", "toolcrib", "--auth", "trust", "--encoding", "UTF8", "--no-locale", "--no-sync")
	check(t, free.Close())
	c.start()
	return c
}

func (c *cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.programs, program), append(args, "--pgdata", "data")...)
	cmd.Dir, cmd.SysProcAttr = c.folder, &syscall.SysProcAttr{Credential: c.owner}
	return cmd
}

func (c *cluster) run(program string, args ...string) {
	c.t.Helper()
	if output, err := c.command(program, args...).CombinedOutput(); err != nil {
		c.t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func (c *cluster) start() {
	c.run("pg_ctl", "start", "--log", "log", "--options",
		fmt.Sprintf("-c listen_addresses=127.0.0.1 -c port=%d -c unix_socket_directories=", c.port))
}

func (c *cluster) crash() { c.run("pg_ctl", "stop", "--mode", "immediate") }

// freeze stops all of its processes for a while, the first one first so that it starts no more.
func (c *cluster) freeze(length time.Duration) {
	text, err := os.ReadFile(filepath.Join(c.folder, "data", "postmaster.pid"))
	check(c.t, err)
	first := strings.Fields(string(text))[0]
	signal := func(pids []string, signal syscall.Signal) {
		for _, pid := range pids {
			number, _ := strconv.Atoi(pid)
			_ = syscall.Kill(number, signal)
		}
	}
	signal([]string{first}, syscall.SIGSTOP)
	children, err := os.ReadFile(filepath.Join("/proc", first, "task", first, "children"))
	signal(strings.Fields(string(children)), syscall.SIGSTOP)
	time.Sleep(length)
	signal(append(strings.Fields(string(children)), first), syscall.SIGCONT)
	check(c.t, err)
}

// pooled returns the address of a PgBouncer in session mode in front of it.
func (c *cluster) pooled() string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		storetest.Missing(c.t, "pgbouncer is not on the PATH")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(c.t, err)
	settings := filepath.Join(c.folder, "pgbouncer.ini")
	check(c.t, os.WriteFile(settings, fmt.Appendf(nil, "[databases]\npostgres = host=127.0.0.1 port=%d user=toolcrib\n[pgbouncer]\n"+
		"listen_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nauth_type = any\npool_mode = session\ndefault_pool_size = 46\n",
		c.port, free.Addr().(*net.TCPAddr).Port), 0o644))
	check(c.t, free.Close())
	cmd := exec.Command(program, settings)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.owner}
	check(c.t, cmd.Start())
	c.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	until(c.t, "PgBouncer", func() bool {
		conn, err := net.Dial("tcp", free.Addr().String())
		return err == nil && conn.Close() == nil
	})
	return "postgres://toolcrib@" + free.Addr().String() + "/postgres"
}

// fleet is servers on one database, of which a client reaches any that is up.
type fleet struct {
	t     *testing.T
	flags []string
	slots []atomic.Pointer[server]
}

func newFleet(t *testing.T, size int, database, config string) *fleet {
	f := &fleet{
		t, []string{"serve", "--data", t.TempDir(), "--database", database, "--allow-address", "127.0.0.1"}, make([]atomic.Pointer[server], size),
	}
	for slot := range size {
		f.start(slot)
	}
	f.at(0).apply(config).exits(0)
	for slot := range size {
		until(t, "the config at each server", func() bool { return strings.Contains(f.at(slot).fetch("GET", "/api/v1/agents", ""), `"name"`) })
	}
	return f
}

func (f *fleet) at(slot int) *server { return f.slots[slot].Load() }

func (f *fleet) start(slot int) {
	f.slots[slot].Store(start(f.t, append([]string{"TOOLCRIB_MASTER_KEY=master-" + adminKey}, withAdminKey...), f.flags...))
}

func (f *fleet) replace(slot int) {
	s := f.slots[slot].Swap(nil)
	s.crash()
	lacks(f.t, s.output(), "panic")
	f.start(slot)
}

var impatient = &http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 32}}

// try asks one server once. The status is 0 when no whole answer came.
func (f *fleet) try(method, path, body string, header ...string) (int, string) {
	s := f.at(rand.N(len(f.slots)))
	if s == nil {
		time.Sleep(20 * time.Millisecond)
		return 0, ""
	}
	response, err := impatient.Do(s.request(method, path, body, header...))
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, ""
	}
	return response.StatusCode, string(answer)
}

// insist asks until a server answers with anything but its own failure.
func (f *fleet) insist(ctx context.Context, method, path, body string, header ...string) (status int, answer string) {
	for ctx.Err() == nil {
		if status, answer = f.try(method, path, body, header...); status != 0 && status != http.StatusServiceUnavailable {
			return status, answer
		}
		time.Sleep(20 * time.Millisecond)
	}
	return 0, ""
}

func until(t *testing.T, what string, met func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !met(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
