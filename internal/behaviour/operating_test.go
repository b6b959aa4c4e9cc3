package behaviour_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const ledger = `
tools:
  - {name: read, http: {url: "${API}/read/{id}"}, auth: {type: bearer, token: the-shop-token}, controls: {cache: {ttl: 1h}, cost: 0.5}}
  - {name: refund, http: {method: POST, url: "${API}/refund/{id}"}, controls: {approval: staff}}
  - {name: twice, http: {method: POST, url: "${API}/twice"}, controls: {limits: [{per: user, max: 2, window: 1h}]}}
agents: [{name: a, tools: [read, refund, twice]}]
`

func TestMetricsNeedAKeyOrTheirOwnAddress(t *testing.T) {
	c := quick(t, ledger)
	c.options.MetricsListen = "127.0.0.1:0"
	c.restart()
	c.call("read", `{"id":"1"}`)
	c.call("read", `{"id":"1"}`)
	c.call("made_up", `{}`)
	c.call("refund", `{"id":"1"}`).asks("staff")
	c.get("/metrics").is(200).omits("made_up").says("go_goroutines",
		`toolcrib_calls_total{agent="a",channel="rest",code="ok",organisation="default",tool="read"} 2`,
		`code="TOOL_NOT_FOUND",organisation="default",tool="(other)"} 1`, `toolcrib_cache_hits_total{organisation="default",tool="read"} 1`,
		`toolcrib_call_cost_total{agent="a",organisation="default"} 0.5`, `toolcrib_approvals_pending{organisation="default"} 1`)

	c.as("").get("/metrics").is(401)
	c.newKey(`"scopes":["call"]`).get("/metrics").is(403)
	c.newKey(`"scopes":["read"]`).get("/metrics").is(200).says("toolcrib_calls_total").omits("go_goroutines")
	c.as(c.post("/api/v1/organisations", `{"name":"other"}`).text("key")).get("/metrics").is(200).omits("default", "toolcrib_calls")
	c.URL = strings.TrimSuffix(c.MetricsURL, "/metrics")
	c.as("").get("/metrics").is(200).says("toolcrib_calls_total")
}

func TestRetentionDeletesOnlyFinishedWork(t *testing.T) {
	slow(t)
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startShop(t, db)
		c.replies(uses("secret 1"), says("Found."), uses("secret 2", "refund 2"), says("Refunded."))
		c.trace(c.anonymous("done").write("Find it.")).succeeded()
		waiting := c.anonymous("waiting")
		sent := waiting.write("Refund it.")
		waiting.feed(`"waiting"`)
		c.options.Retention = time.Second
		c.restart()
		eventually(t, "the pruning", func() bool { return c.get("/api/v1/conversations").text("items.#") == "1" })
		c.get("/api/v1/runs").has("items.*.id", sent.text("run"))
		c.get("/api/v1/calls").has("items.#", "2")

		for range 2 {
			c.decide(c.get("/api/v1/approvals").text("items.0.id"), "approve")
		}
		eventually(t, "an empty log", func() bool {
			return c.get("/api/v1/calls").text("items.#")+c.get("/api/v1/conversations").text("items.#") == "00"
		})
		c.upstream.got("/secret/2", 1)
		c.upstream.got("/refund/2", 1)
		c.get("/api/v1/audit?kind=tools").has("items.#", "7")
	})
}

func TestErasingAUserLeavesNothingOfThem(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startShop(t, db)
		c.upstream.answer("/secret/forgotten", 200, strings.Repeat("forgotten words ", 5000))
		c.replies(uses("secret forgotten", "cart forgotten"), uses("refund forgotten"),
			says("It is forgotten."), uses("secret kept"), says("Kept."))
		page := c.signedIn(jwt.MapClaims{"sub": "forgotten-user", "email": "forgotten@example.com"})
		sent := page.write("My forgotten question.")
		page.post(page.offered()+"/answer", `{"result":"forgotten answer"}`).is(204)
		eventually(t, "an approval", func() bool { return c.get("/api/v1/approvals").text("items.#") == "1" })
		c.delete("/api/v1/users/forgotten-user").is(409).says("has not finished")
		c.decide(c.get("/api/v1/approvals").text("items.0.id"), "deny")
		c.trace(sent).succeeded()
		token := c.newKey(`"user":{"id":"forgotten-user"}`)
		token.call("health", `{"id":"forgotten"}`).succeeded()
		c.trace(c.signedIn(jwt.MapClaims{"sub": "other"}).write("Mine.")).succeeded()

		c.as(c.post("/api/v1/organisations", `{"name":"other"}`).text("key")).delete("/api/v1/users/forgotten-user").has("erased.calls", "0")
		c.delete("/api/v1/users/forgotten-user").is(200).has("erased.calls", "4").has("erased.runs", "1")
		token.call("health", `{"id":"1"}`).is(401)
		c.get("/api/v1/calls").has("items.*.user", "other")

		// A backup holds every row of either engine, and SQLite's own file would show what was merely unlinked.
		equal(t, store.Backup(t.Context(), store.Location(db), filepath.Join(db.Folder, "backup")), nil)
		c.kill()
		files, _ := filepath.Glob(filepath.Join(db.Folder, "*"))
		for _, file := range files {
			content, _ := os.ReadFile(file)
			if at := strings.Index(string(content), "forgotten"); at >= 0 {
				t.Errorf("%s still holds %q", file, content[max(at-200, 0):at+100])
			}
		}
	})
}

func TestABackupRestoresIntoEitherEngine(t *testing.T) {
	storetest.Each(t, func(t *testing.T, from storetest.Database) {
		c := start(t, from, ledger+`webhooks: [{name: ops, url: "${API}/hook", secret: whsec_`+
			strings.Repeat("A", 32)+`, events: [approval.opened]}]`)
		var listening atomic.Bool
		c.upstream.HandleFunc("/hook", func(w http.ResponseWriter, _ *http.Request) {
			if !listening.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		c.upstream.answer("/read/long", 200, strings.Repeat("word ", 20_000))
		long, paused := c.call("read", `{"id":"long"}`), c.call("refund", `{"id":"1"}`)
		once := c.with("Idempotency-Key", "k").call("twice", `{}`).succeeded()
		key, export, file := c.newKey(`"scopes":["call"]`), c.get("/api/v1/export").body, filepath.Join(t.TempDir(), "backup")
		c.upstream.await("/hook", 1)
		together(40, func(i int) string {
			if i == 20 {
				equal(t, store.Backup(t.Context(), store.Location(from), file), nil)
			}
			return c.call("read", fmt.Sprintf(`{"id":"%d"}`, i)).succeeded().body
		})
		_, err := store.Restore(t.Context(), file, store.Location(from), store.Restoring{Replace: true})
		contains(t, fmt.Sprint(err), "server is using")
		c.kill()
		_, err = store.Restore(t.Context(), file, store.Location(from), store.Restoring{})
		equal(t, errors.Is(err, store.ErrNotEmpty), true)
		listening.Store(true)

		for _, into := range []storetest.Database{from, storetest.SQLite(t), storetest.Postgres(t)} {
			unfinished, err := store.Restore(t.Context(), file, store.Location(into), store.Restoring{Replace: into == from, Resume: true})
			equal(t, err, nil)
			equal(t, len(unfinished.Calls), 1)
			hooks := len(c.upstream.to("/hook"))
			c.options.Data, c.options.Database = into.Folder, into.Postgres
			c.boot()
			equal(t, c.get("/api/v1/export").body, export)
			c.get("/api/v1/calls/" + long.text("id") + "/result").is(200).says(strings.Repeat("word ", 20_000))
			c.with("Idempotency-Key", "k").call("twice", `{}`).has("id", once.text("id"))
			key.call("twice", `{}`).succeeded()
			key.call("twice", `{}`).failed("RATE_LIMITED")
			key.call("read", `{"id":"new"}`).succeeded()
			c.decide(paused.asks("staff"), "approve").succeeded()
			c.upstream.await("/hook", hooks+1)
			c.kill()
		}
		equal(t, c.upstream.got("/read/new", 3)[2].Header.Get("Authorization"), "Bearer the-shop-token")
	})
}

func TestOnlyATrustedProxyNamesTheClient(t *testing.T) {
	t.Parallel()
	c := startChat(t, storetest.SQLite(t), model.Compatible,
		`apps: [{name: shop, agent: a, public_key: pk_test, origins: ["https://shop.example.com"], anonymous: {per_address: 1}}]`, "tools: []")
	c.replies(says("Hello."))
	from := func(hops string) reply { return c.anonymous("ann").with("X-Forwarded-For", hops).write("Hello") }
	from("203.0.113.1").is(200)
	from("203.0.113.2").is(429)
	c.options.TrustedProxies = []string{"127.0.0.1", "10.0.0.0/8"}
	c.restart()
	from("203.0.113.2, 10.1.1.1").is(200)
	from("198.51.100.7, 203.0.113.2").is(429)
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	c := quick(t, `{tools: [{name: endless, http: {url: "${API}/endless"}}, {name: quick, http: {url: "${API}/quick"}}], agents: [{name: a, tools: [endless, quick]}]}`)
	c.upstream.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for chunk := make([]byte, 64<<10); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	equal(t, fmt.Sprint(together(40, func(i int) string {
		return c.call([]string{"endless", "quick"}[i%2], `{}`).text("error.code")
	})), "map[:20 RESULT_TOO_LARGE:20]")
}
