package behaviour_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/server"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	adminKey  = "admin-key-for-tests-0123456789abcdef"
	masterKey = "master-key-for-tests-0123456789abcde"
)

// crib is a server, its upstream, and a client that acts with one key.
type crib struct {
	*site
	t      testing.TB
	key    string
	header http.Header
}

type site struct {
	*server.Server
	options  server.Options
	upstream *upstream
}

// migrated is an empty SQLite database. Making one is half the work of most tests.
var migrated = sync.OnceValue(func() []byte {
	folder := must(os.MkdirTemp("", "toolcrib"))
	defer func() { _ = os.RemoveAll(folder) }()
	_ = must(store.Open(context.Background(), store.Location{Folder: folder})).Close()
	return must(os.ReadFile(filepath.Join(folder, "toolcrib.db")))
})

// start runs a server with a config in which ${API} is the upstream's URL.
func start(t *testing.T, db storetest.Database, yaml string, allow ...string) *crib {
	t.Helper()
	up := newUpstream(t)
	c := &crib{t: t, key: adminKey, site: &site{upstream: up, options: server.Options{
		Listen: "127.0.0.1:0", Data: db.Folder, Database: db.Postgres, AdminKey: adminKey, MasterKey: masterKey,
		AllowAddresses: append(allow, up.Listener.Addr().String()),
	}}}
	file := filepath.Join(db.Folder, "toolcrib.db")
	if _, err := os.Stat(file); db.Postgres == "" && err != nil {
		equal(t, os.WriteFile(file, migrated(), 0o600), nil)
	}
	c.boot()
	t.Cleanup(c.kill)
	if yaml != "" {
		c.apply(yaml).is(200)
	}
	return c
}

// quick is start on SQLite, for behaviour that has nothing to do with the database.
func quick(t *testing.T, yaml string, allow ...string) *crib {
	t.Helper()
	t.Parallel()
	return start(t, storetest.SQLite(t), yaml, allow...)
}

func (c *crib) boot() {
	c.t.Helper()
	var err error
	if c.Server, err = server.Start(context.Background(), c.options); err != nil {
		c.t.Fatal(err)
	}
}

// kill stops the server with no time to finish anything.
func (c *crib) kill() {
	if c.Server == nil {
		return
	}
	expired, cancel := context.WithCancel(context.Background())
	cancel()
	if err := c.Shutdown(expired); err != nil {
		c.t.Error(err)
	}
	c.Server = nil
}

func (c *crib) restart() {
	c.kill()
	c.boot()
}

func (c *crib) as(key string) *crib { return &crib{site: c.site, t: c.t, key: key} }

func (c *crib) with(name, value string) *crib {
	header := http.Header{name: {value}}
	for key, values := range c.header {
		header[key] = values
	}
	return &crib{site: c.site, t: c.t, key: c.key, header: header}
}

// newKey returns a client with a new key of the given JSON members.
func (c *crib) newKey(members string) *crib {
	c.t.Helper()
	return c.as(c.post("/api/v1/keys", `{"name":"test",`+members+`}`).is(201).text("key"))
}

func (c *crib) open(method, path, body string) (*http.Response, error) {
	request, err := http.NewRequest(method, c.URL+path, strings.NewReader(strings.ReplaceAll(body, "${API}", c.upstream.URL)))
	if err != nil {
		return nil, err
	}
	for name, values := range c.header {
		request.Header[name] = values
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	return http.DefaultClient.Do(request)
}

func (c *crib) do(method, path, body string) reply {
	c.t.Helper()
	response, err := c.open(method, path, body)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	raw, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	return reply{c.t, response.StatusCode, response.Header, string(raw)}
}

func (c *crib) get(path string) reply        { c.t.Helper(); return c.do("GET", path, "") }
func (c *crib) post(path, body string) reply { c.t.Helper(); return c.do("POST", path, body) }
func (c *crib) put(path, body string) reply  { c.t.Helper(); return c.do("PUT", path, body) }
func (c *crib) delete(path string) reply     { c.t.Helper(); return c.do("DELETE", path, "") }

func (c *crib) apply(yaml string, query ...string) reply {
	c.t.Helper()
	file, err := configfile.Read("test.yaml", []byte(yaml), func(string) (string, bool) { return c.upstream.URL, true })
	if err != nil {
		c.t.Fatal(err)
	}
	return c.post("/api/v1/apply?"+strings.Join(query, "&"), string(file.JSON()))
}

func members(first string, rest []string) string {
	return "{" + strings.Join(append([]string{first}, rest...), ",") + "}"
}

// call calls a tool of the agent "a". extra are more members of the request.
func (c *crib) call(tool, arguments string, extra ...string) reply {
	c.t.Helper()
	return c.post("/api/v1/agents/a/calls", members(fmt.Sprintf(`"tool":%q,"arguments":%s`, tool, arguments), extra))
}

func (c *crib) decide(approval, decision string, extra ...string) reply {
	c.t.Helper()
	return c.post("/api/v1/approvals/"+approval+"/decision", members(`"decision":"`+decision+`"`, extra))
}

// outcome waits for the end of a call.
func (c *crib) outcome(call reply) reply {
	c.t.Helper()
	return c.get("/api/v1/calls/" + call.text("id") + "?wait=20s").is(200)
}

func user(id string) string { return fmt.Sprintf(`"user":{"id":%q}`, id) }

type reply struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

func (r reply) is(status int) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %.2000s", r.status, status, r.body)
	}
	return r
}

// text returns the value at a dotted path: a string bare, anything else as JSON, and nothing when absent.
// A * maps over a list, and # is its length.
func (r reply) text(path string) string {
	r.t.Helper()
	value, err := jsonvalue.Parse([]byte(r.body))
	if err != nil {
		r.t.Fatalf("%v: %.500s", err, r.body)
	}
	return pick(value, strings.Split(path, "."))
}

func pick(value any, path []string) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case jsonvalue.Object:
		if len(path) > 0 {
			return pick(v[path[0]], path[1:])
		}
	case jsonvalue.Array:
		switch {
		case len(path) == 0:
		case path[0] == "#":
			return strconv.Itoa(len(v))
		case path[0] == "*":
			items := make([]string, len(v))
			for i, item := range v {
				items[i] = pick(item, path[1:])
			}
			return strings.Join(items, " ")
		default:
			if i, _ := strconv.Atoi(path[0]); i < len(v) {
				return pick(v[i], path[1:])
			}
			return ""
		}
	}
	return string(jsonvalue.Encode(value))
}

func (r reply) has(path, want string) reply {
	r.t.Helper()
	if got := r.text(path); got != want {
		r.t.Fatalf("%s is %.500q, want %.500q, in %.2000s", path, got, want, r.body)
	}
	return r
}

// says checks the body, with its strings' escapes undone.
func (r reply) says(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.ReplaceAll(r.body, `\"`, `"`), part) {
			r.t.Fatalf("%q is missing from %.2000s", part, r.body)
		}
	}
	return r
}

func (r reply) omits(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.body, part) {
			r.t.Fatalf("%q is in %.2000s", part, r.body)
		}
	}
	return r
}

func (r reply) succeeded() reply { r.t.Helper(); return r.is(200).has("status", "succeeded") }

func (r reply) failed(code string) reply {
	r.t.Helper()
	return r.is(200).has("status", "failed").has("error.code", code)
}

// asks checks that a call waits for an approval of a kind, and returns that approval's id.
func (r reply) asks(kind string) string {
	r.t.Helper()
	return r.has("status", "pending").has("approval.kind", kind).has("approval.status", "pending").text("approval.id")
}

// upstream answers with what it was sent, except on the paths that a test handles itself.
type upstream struct {
	*httptest.Server
	*http.ServeMux
	t        testing.TB
	mu       sync.Mutex
	requests []seen
}

type seen struct {
	Method string      `json:"method"`
	URI    string      `json:"uri"`
	Body   string      `json:"body"`
	Header http.Header `json:"header"`
}

func newUpstream(t *testing.T) *upstream {
	up := &upstream{ServeMux: http.NewServeMux(), t: t}
	up.HandleFunc("/stall", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	up.HandleFunc("/status/{code}", func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.PathValue("code"))
		w.WriteHeader(code)
	})
	up.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := seen{r.Method, r.RequestURI, string(body), r.Header}
		up.mu.Lock()
		up.requests = append(up.requests, request)
		up.mu.Unlock()
		if _, pattern := up.Handler(r); pattern != "" {
			r.Body = io.NopCloser(strings.NewReader(request.Body))
			up.ServeHTTP(w, r)
			return
		}
		_ = json.NewEncoder(w).Encode(request)
	}))
	t.Cleanup(func() {
		up.CloseClientConnections()
		up.Close()
	})
	return up
}

func (u *upstream) answer(path string, status int, body string) {
	u.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// to lists the requests whose address starts with a prefix.
func (u *upstream) to(prefix string) []seen {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(u.requests), func(s seen) bool { return !strings.HasPrefix(s.URI, prefix) })
}

func (u *upstream) got(prefix string, count int) []seen {
	u.t.Helper()
	requests := u.to(prefix)
	if len(requests) != count {
		u.t.Fatalf("the upstream got %d requests to %s, want %d: %+v", len(requests), prefix, count, requests)
	}
	return requests
}

func (u *upstream) await(prefix string, count int) []seen {
	u.t.Helper()
	eventually(u.t, fmt.Sprintf("%d requests to %s", count, prefix), func() bool { return len(u.to(prefix)) >= count })
	return u.to(prefix)
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// together runs n functions at once and counts the texts that they return.
func together(n int, do func(i int) string) map[string]int {
	var mu sync.Mutex
	var group sync.WaitGroup
	counts := map[string]int{}
	for i := range n {
		group.Go(func() {
			text := do(i)
			mu.Lock()
			defer mu.Unlock()
			counts[text]++
		})
	}
	group.Wait()
	return counts
}

// slow marks a test that waits for seconds, or starts a large program.
func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it takes seconds")
	}
}
