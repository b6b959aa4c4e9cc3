package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"

	"github.com/toolcrib/toolcrib/internal/tool"
)

func TestTheFirstStartPrintsTheAdminKeyOnce(t *testing.T) {
	t.Parallel()
	first := start(t, nil, "serve", "--data", t.TempDir())
	key := first.await(`shown only now: (\S+)`)
	check(t, first.cmd.Process.Signal(syscall.SIGTERM))
	first.exits(0)

	second := first.restart()
	lacks(t, second.output(), key, "Admin API key")
	second.run("export").exits(1, "unknown or revoked")
	second.key = key
	second.run("export").exits(0, "version: 1")
}

func TestADataFolderHasOneServer(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	first := start(t, withAdminKey, "serve", "--data", folder)
	launch(t, nil, binary, "serve", "--data", folder, "--listen", "127.0.0.1:0").exits(1, "another Toolcrib server is using", folder)
	launch(t, nil, binary, "demo", "--data", folder, "--listen", "127.0.0.1:0").exits(1, "holds a server's data")
	first.run("export").exits(0)
}

func TestMistakesOnTheCommandLineAreNamed(t *testing.T) {
	t.Parallel()
	hangsUp := upstream(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	env := []string{"TOOLCRIB_API_KEY=key", "TOOLCRIB_URL=" + hangsUp, "TOOLCRIB_LISTEN=127.0.0.1:0"}
	for want, args := range map[string][]string{
		`did you mean "apply"`:            {"aply"},
		"usage: toolcrib call AGENT TOOL": {"call", "support"},
		"unknown flag: --usr":             {"tools", "support", "--usr", "x"},
		"--arguments: a: duplicate key":   {"call", "a", "b", "--arguments", `{"a":1,"a":2}`},
		"--public-url must be a URL":      {"serve", "--public-url", "tools.example.com"},
		"--public-url cannot have a path": {"serve", "--public-url", "https://example.com/tools"},
		"--model needs":                   {"demo", "--model", "x"},
		"missing.yaml: no such file":      {"apply", "missing.yaml"},
		"larger than the limit":           {"apply", "/dev/zero"},
		"(TOOLCRIB_URL)":                  {"export"},
	} {
		if stdout := launch(t, env, binary, args...).exits(1, want); stdout != "" {
			t.Errorf("%v printed to standard output: %s", args, stdout)
		}
	}
	launch(t, nil, binary, "export").exits(1, "set TOOLCRIB_API_KEY")
}

func TestAVariableStandsInForAFlagThatIsNotGiven(t *testing.T) {
	t.Parallel()
	env := []string{
		"TOOLCRIB_DATA=" + t.TempDir(), "TOOLCRIB_RETENTION=", "TOOLCRIB_LOG_LEVEL=loud", "TOOLCRIB_TRUSTED_PROXY=10.0.0.1,nowhere",
	}
	serve := []string{"serve", "--listen", "127.0.0.1:0"}
	launch(t, env, binary, serve...).exits(1, `not "loud"`)
	launch(t, env, binary, append(serve, "--log-level", "warn")...).exits(1, `"nowhere"`)
	launch(t, []string{"TOOLCRIB_RETENTION=soon"}, binary, serve...).exits(1, "TOOLCRIB_RETENTION", `"soon"`)
	launch(t, []string{"TOOLCRIB_LISTEN="}, binary, "serve").exits(1, "cannot be empty")
}

func upstream(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

// crashDuringWrite kills a server while its upstream holds a write, and starts it again.
// keys gets the Idempotency-Key of each request that arrives.
func crashDuringWrite(t *testing.T, controls string) (s *server, callID string, keys chan string) {
	t.Helper()
	keys, first := make(chan string, 10), make(chan bool, 1)
	first <- true
	close(first)
	url := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		keys <- r.Header.Get("Idempotency-Key")
		if <-first {
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, `{"paid":true}`)
	})
	s = serve(t, "--config", write(t, fmt.Sprintf(`
tools: [{name: pay, description: Pays., http: {method: POST, url: %q}, controls: {retry: {count: 3}, %s}}]
agents: [{name: clerk, tools: [pay]}]`, url, controls)))
	call := parse[tool.Call](t, s.run("call", "clerk", "pay", "--wait", "0s", "--json").exits(2))
	keys <- <-keys
	s.crash()
	return s.restart(), call.ID, keys
}

func (s *server) get(path string) string {
	s.t.Helper()
	return s.fetch("GET", "/api/v1"+path, "")
}

func TestAWriteCutOffByAKillIsNeverResent(t *testing.T) {
	t.Parallel()
	s, id, keys := crashDuringWrite(t, "")
	contains(t, s.get("/calls/"+id), `"status":"failed"`, `"code":"OUTCOME_UNKNOWN"`)
	// A clean stop waits for whatever the server has begun.
	check(t, s.cmd.Process.Signal(syscall.SIGTERM))
	s.exits(0)
	if len(keys) != 1 {
		t.Errorf("the write was sent %d times", len(keys))
	}
}

func TestAWriteWithAnIdempotencyHeaderIsResentWithTheSameKey(t *testing.T) {
	t.Parallel()
	s, id, keys := crashDuringWrite(t, "idempotency_header: Idempotency-Key")
	contains(t, s.get("/calls/"+id+"?wait=1m"), `"status":"succeeded"`, "paid")
	if len(keys) != 2 {
		t.Fatalf("the write was sent %d times, want twice", len(keys))
	}
	if first, second := <-keys, <-keys; first == "" || first != second {
		t.Errorf("the keys were %q and %q", first, second)
	}
}

func TestResultsCannotCommandTheTerminal(t *testing.T) {
	t.Parallel()
	const text = "a\x1b]0;title\x07b\u009b2Jc\rd\u202ee"
	url := upstream(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, text)
	})
	s := serve(t)
	config := fmt.Sprintf("tools: [{name: read, description: %q, http: {url: %q}}]\nagents: [{name: clerk, tools: [read]}]", text, url)
	s.apply(config).exits(0)
	for _, args := range [][]string{{"call", "clerk", "read"}, {"tools", "clerk"}, {"export"}, {"export", "--format", "json"}} {
		lacks(t, s.run(args...).exits(0, "title"), "\x1b", "\x07", "\u009b", "\r", "\u202e")
	}
	if got := parse[tool.Call](t, s.run("call", "clerk", "read", "--json").exits(0)).Content; got != text {
		t.Errorf("--json changed the content to %q", got)
	}
	for _, format := range []string{"yaml", "json"} {
		s.apply(s.run("export", "--format", format).exits(0)).exits(0, "No changes.")
	}
}
