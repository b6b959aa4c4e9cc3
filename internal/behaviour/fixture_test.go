package behaviour_test

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/server"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

var newFixture = flag.String("new-fixture", "",
	"keep a database of each engine in testdata under this name; one that is there is never made again")

// fixture is a database as a release left it, and what that release answered from it.
type fixture struct {
	Database            []byte
	Key, Paused, Flying string
	Answers             map[string]json.RawMessage
}

const kept = `
connections: [{name: shop, hosts: ["http://kept.test:1"], auth: {type: bearer, token: kept-token}}]
toolboxes: [{name: orders}]
tools:
  - {name: read, toolbox: orders, http: {url: "http://kept.test:1/read/{id}"}, auth: {type: connection, name: shop}}
  - {name: ticket, http: {method: POST, url: "http://kept.test:1/ticket/{id}"}, auth: {type: bearer, token: own-token}, controls: {approval: user, remember_approval: true}}
  - {name: refund, http: {method: POST, url: "http://kept.test:1/refund/{id}"}, controls: {approval: staff, approval_timeout: 5s}}
  - {name: stuck, http: {method: POST, url: "http://kept.test:1/stall"}}
  - {name: cart, event: {name: add_to_cart}, ` + byID + `}
  - {name: flow, type: workflow}
workflows: [{name: flow, steps: [{name: first, tool: read, inputs: {id: '"step"'}}]}]
knowledge_bases: [{name: help}]
mcp_servers: [{name: remote, url: "http://kept.test:1/status/503"}]
identity_providers: [{name: staff, issuer: "https://kept.test:1", agents: [a]}]
providers: [PROVIDER]
agents: [{name: a, tools: [read, ticket, refund, stuck, flow], model: {provider: p, name: m}}]
apps: [{name: shop, agent: a, public_key: pk_test, secret: ` + appSecret + `, origins: ["https://shop.example.com"], tools: [cart]}]`

// startKept reaches the upstream and the model under addresses that stay the same from run to run.
func startKept(t *testing.T, db storetest.Database, replies ...modeltest.Reply) *chat {
	c := &chat{model: modeltest.Start(t, model.Compatible, modeltest.Sequence(replies...))}
	up := newUpstream(t)
	ports := map[string]string{"127.0.0.1:1": up.Listener.Addr().String(), "127.0.0.1:2": c.model.Address}
	c.crib = &crib{t: t, key: adminKey, site: &site{upstream: up, options: server.Options{
		Listen: "127.0.0.1:0", Data: db.Folder, Database: db.Postgres,
		AdminKey: adminKey, MasterKey: masterKey, AllowAddresses: []string{"kept.test"},
		Network: outbound.Options{
			Resolve: func(context.Context, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
			},
			Dial: func(_ context.Context, network, address string) (net.Conn, error) {
				return net.Dial(network, ports[address])
			},
		},
	}}}
	c.boot()
	t.Cleanup(c.kill)
	return c
}

func engineOf(db storetest.Database) string {
	return map[bool]string{true: "sqlite", false: "postgres"}[db.Postgres == ""]
}

func schemaOf(db storetest.Database) string {
	return must(url.Parse(db.Postgres)).Query().Get("search_path")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMakeFixtures(t *testing.T) {
	if *newFixture == "" {
		t.Skip("runs only with -new-fixture, for a release with a new storage format")
	}
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startKept(t, db, uses("cart 1"), says("It is in the cart."), uses("refund 1"))
		provider := c.model.Provider("p")
		provider.BaseURL = "http://kept.test:2/v1"
		c.apply(strings.Replace(kept, "PROVIDER", string(jsonvalue.Encode(provider)), 1)).is(200)
		c.join(c.post("/api/v1/invitations", `{"role":"viewer","email":"member@example.com"}`).text("token"), password).is(204)
		f := fixture{Key: c.newKey(`"scopes":["call"]`).key, Answers: map[string]json.RawMessage{}}
		c.decide(c.call("ticket", `{"id":"1"}`, user("u")).asks("user"), "approve", `"remember":true`).succeeded()
		c.post("/api/v1/knowledge_bases/help/documents", `{"name":"returns","text":"Returns are free for 30 days."}`)
		page := c.signedIn(jwt.MapClaims{"sub": "u"})
		run := page.write("Add it.").text("run")
		page.post(page.offered()+"/answer", `{"result":{"count":1}}`).is(204)
		c.get("/api/v1/runs/" + run + "?wait=20s").succeeded()
		read := c.with("Idempotency-Key", "k").call("read", `{"id":"9007199254740993"}`).succeeded().text("id")
		flow := c.call("flow", `{}`).succeeded().text("id")
		for _, path := range []string{
			"export", "audit", "keys", "members", "remembered_approvals", "events", "knowledge_bases/help/documents", "tools/read/versions",
			"runs/" + run, "calls/" + read, "calls/" + flow, "calls?parent=" + flow, "calls?tool=ticket",
		} {
			f.Answers[path] = json.RawMessage(c.get("/api/v1/" + path).is(200).body)
		}
		f.Flying = c.post("/api/v1/agents/a/calls?wait=0s", `{"tool":"stuck"}`).is(202).text("id")
		c.upstream.await("/stall", 1)
		f.Paused = c.say("Refund it.").is(202).text("id")
		c.kill()

		if db.Postgres == "" {
			f.Database = must(os.ReadFile(filepath.Join(db.Folder, "toolcrib.db")))
		} else {
			address, _, _ := strings.Cut(db.Postgres, "?")
			dump := must(exec.Command("pg_dump", "--inserts", "--no-owner", "--schema", schemaOf(db), address).Output())
			f.Database = regexp.MustCompile(`(?m)^(\\|--|CREATE SCHEMA).*\n`).
				ReplaceAll([]byte(strings.ReplaceAll(string(dump), schemaOf(db), "kept_schema")), nil)
		}
		file := must(os.OpenFile(fmt.Sprintf("testdata/%s.%s.json.gz", *newFixture, engineOf(db)), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644))
		packed := gzip.NewWriter(file)
		equal(t, fmt.Sprint(json.NewEncoder(packed).Encode(f), packed.Close(), file.Close()), "<nil> <nil> <nil>")
	})
}

func TestEveryReleasesDatabaseOpensWhole(t *testing.T) {
	t.Parallel()
	files := must(filepath.Glob("testdata/*.json.gz"))
	equal(t, len(files) >= 2, true)
	for _, name := range files {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			db, f := unpack(t, name)
			c := startKept(t, db, says("Nobody approved it."))
			for path, then := range f.Answers {
				now := c.get("/api/v1/" + path).is(200)
				if !holds(must(jsonvalue.Parse([]byte(now.body))), must(jsonvalue.Parse(then))) {
					t.Errorf("%s was\n%s\nand is\n%s", path, then, now.body)
				}
			}
			c.signIn("member@example.com", "a long password").is(204)
			c.post("/api/v1/knowledge_bases/help/search", `{"query":"returns"}`).is(200).says("30 days")
			c.with("Idempotency-Key", "k").call("read", `{"id":"9007199254740993"}`).succeeded()
			c.upstream.got("/read/9007199254740993", 0)
			c.as(f.Key).call("read", `{"id":"2"}`).succeeded()
			equal(t, c.upstream.got("/read/2", 1)[0].Header.Get("Authorization"), "Bearer kept-token")
			c.call("ticket", `{"id":"2"}`, user("u")).succeeded()
			equal(t, c.upstream.got("/ticket/2", 1)[0].Header.Get("Authorization"), "Bearer own-token")
			c.signedIn(jwt.MapClaims{"sub": "u"}).feed("in the cart")
			c.get("/api/v1/calls/" + f.Flying + "?wait=20s").failed("OUTCOME_UNKNOWN")
			c.get("/api/v1/runs/"+f.Paused+"?wait=20s").succeeded().has("calls.*.error.code", "APPROVAL_EXPIRED")
		})
	}
}

func unpack(t *testing.T, name string) (db storetest.Database, f fixture) {
	file := must(os.Open(name))
	defer func() { _ = file.Close() }()
	equal(t, json.NewDecoder(must(gzip.NewReader(file))).Decode(&f), nil)
	if strings.Contains(name, ".sqlite.") {
		db = storetest.SQLite(t)
		equal(t, os.WriteFile(filepath.Join(db.Folder, "toolcrib.db"), f.Database, 0o600), nil)
		return db, f
	}
	db = storetest.Postgres(t)
	pool := must(sql.Open("pgx", db.Postgres))
	defer func() { _ = pool.Close() }()
	must(pool.Exec(strings.ReplaceAll(string(f.Database), "kept_schema", schemaOf(db))))
	return db, f
}

// holds allows a later release to add members to an object, and nothing else.
func holds(now, then any) bool {
	switch then := then.(type) {
	case jsonvalue.Object:
		object, ok := now.(jsonvalue.Object)
		for name, member := range then {
			ok = ok && holds(object[name], member)
		}
		return ok
	case jsonvalue.Array:
		list, ok := now.(jsonvalue.Array)
		ok = ok && len(list) == len(then)
		for i, item := range then {
			ok = ok && holds(list[i], item)
		}
		return ok
	}
	return now == then
}
