package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// outage checks a server whose storage is broken and then mended.
func outage(t *testing.T, database string, breakIt, mend func(*server)) {
	upstream, heard := listener(t, func(_ http.ResponseWriter, r *http.Request, heard io.Writer) { _, _ = fmt.Fprintln(heard, r.URL.Path) })
	f := newFleet(t, 1, database,
		`{tools: [{name: pay, http: {method: POST, url: "`+upstream.URL+`/{id}"}}], agents: [{name: a, tools: [pay]}]}`)
	pay := func(id string) (int, string) {
		return f.try("POST", "/api/v1/agents/a/calls", `{"tool":"pay","arguments":{"id":"`+id+`"}}`)
	}
	answers := func(path string, want int) func() bool {
		return func() bool { status, _ := f.try("GET", path, ""); return status == want }
	}
	_, before := pay("before")
	breakIt(f.at(0))
	for range 5 {
		if status, answer := pay("during"); status != http.StatusServiceUnavailable {
			t.Errorf("a write was answered with %d %s", status, answer)
		}
	}
	until(t, "readiness to fail", answers("/readyz", http.StatusServiceUnavailable))
	// A load balancer now sends no calls, so the probe alone must find that storage is still broken.
	time.Sleep(1500 * time.Millisecond)
	if !answers("/readyz", http.StatusServiceUnavailable)() {
		t.Error("readiness returned while storage was broken")
	}
	until(t, "the process to answer", answers("/healthz", http.StatusOK))
	mend(f.at(0))
	until(t, "readiness to return", answers("/readyz", http.StatusOK))
	_, after := pay("after")
	contains(t, after, "succeeded")
	contains(t, f.at(0).fetch("GET", "/api/v1/calls", ""), parse[tool.Call](t, before).ID, parse[tool.Call](t, after).ID)
	if heard.String() != "/before\n/after\n" {
		t.Errorf("the upstream got %q", heard)
	}
}

func TestNoWriteIsSentWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	database := newCluster(t)
	outage(t, database.url, func(*server) { database.crash() }, func(*server) { database.start() })
}

func TestReplicasWorkBehindPgBouncer(t *testing.T) {
	t.Parallel()
	upstream, heard := listener(t, func(_ http.ResponseWriter, _ *http.Request, heard io.Writer) { _, _ = fmt.Fprint(heard, "x") })
	f := newFleet(t, 2, newCluster(t).pooled(), `
tools:
  - {name: pay, http: {method: POST, url: "`+upstream.URL+`"}, controls: {limits: [{per: organisation, max: 25, window: 1h}]}}
  - {name: ask, http: {method: POST, url: "`+upstream.URL+`"}, controls: {approval: staff}}
agents: [{name: a, tools: [pay, ask]}]`)
	var callers sync.WaitGroup
	for i := range 60 {
		callers.Go(func() { f.at(i%2).fetch("POST", "/api/v1/agents/a/calls", `{"tool":"pay"}`) })
	}
	callers.Wait()
	call := parse[tool.Call](t, f.at(0).fetch("POST", "/api/v1/agents/a/calls", `{"tool":"ask"}`))
	contains(t, f.at(1).fetch("POST", "/api/v1/approvals/"+call.Approval.ID+"/decision", `{"decision":"approve"}`), `"succeeded"`)
	if len(heard.String()) != 26 {
		t.Errorf("the upstream got %d requests", len(heard.String()))
	}
}

// A limit on the size of files fails writes as a full disk does, and needs no privilege.
func TestNoWriteIsSentWhileTheDiskIsFull(t *testing.T) {
	t.Parallel()
	limit := func(size uint64) func(*server) {
		return func(s *server) {
			check(t, unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
		}
	}
	outage(t, "", limit(0), limit(unix.RLIM_INFINITY))
}

func TestAReplicaThatWakesSendsAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	upstream, heard := listener(t, func(w http.ResponseWriter, _ *http.Request, heard io.Writer) {
		if _, _ = io.WriteString(heard, "x"); fmt.Sprint(heard) == "x" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	f := newFleet(t, 2, storetest.Postgres(t).Postgres, `
tools: [{name: pay, http: {method: POST, url: "`+upstream.URL+
		`"}, controls: {idempotency_header: Key, retry: {count: 1, initial_delay: 4s}}}]
agents: [{name: a, tools: [pay]}]`)
	sleeper, other := f.at(0), f.at(1)
	call := "/api/v1/calls/" + parse[tool.Call](t, sleeper.fetch("POST", "/api/v1/agents/a/calls?wait=0s", `{"tool":"pay"}`)).ID
	until(t, "the first attempt", func() bool { return heard.String() != "" })
	check(t, sleeper.cmd.Process.Signal(syscall.SIGSTOP))
	taken := other.fetch("GET", call+"?wait=30s", "")
	contains(t, taken, `"status":"succeeded"`, "taken over")
	check(t, sleeper.cmd.Process.Signal(syscall.SIGCONT))
	time.Sleep(time.Second)
	// A shutdown waits for the retry, which is overdue.
	sleeper.stop()
	if now := other.fetch("GET", call, ""); now != taken || strings.Count(heard.String(), "x") != 2 {
		t.Errorf("the upstream got %d requests, and the record went from\n%s\nto\n%s", len(heard.String()), taken, now)
	}
}
