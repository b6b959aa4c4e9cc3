package behaviour_test

import (
	"bufio"
	"database/sql"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/server"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

// replica starts another server on the same database.
func (c *crib) replica() *crib {
	c.t.Helper()
	other := &crib{t: c.t, key: c.key, site: &site{upstream: c.upstream, options: c.options}}
	other.boot()
	c.t.Cleanup(other.kill)
	return other
}

func TestReplicasStartTogether(t *testing.T) {
	t.Parallel()
	options := server.Options{Listen: "127.0.0.1:0", Database: storetest.Postgres(t).Postgres, MasterKey: masterKey}
	keysMade := together(4, func(int) string {
		s, err := server.Start(t.Context(), options)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(s.NewAdminKey != "", s.Shutdown(t.Context()))
	})
	equal(t, fmt.Sprint(keysMade), "map[false <nil>:3 true <nil>:1]")
}

func TestReplicasShareLimitsKeysAndChanges(t *testing.T) {
	t.Parallel()
	a := start(t, storetest.Postgres(t), `
tools:
  - {name: limited, http: {method: POST, url: "${API}/limited"}, controls: {limits: [{per: user, max: 5, window: 1h}]}}
  - {name: once, http: {method: POST, url: "${API}/once"}}
  - {name: cached, http: {url: "${API}/cached"}, controls: {cache: {ttl: 1h}}}
agents: [{name: a, tools: [limited, once, cached]}]`)
	b := a.replica()
	both := []*crib{a, b}
	equal(t, together(30, func(i int) string { return both[i%2].call("limited", `{}`).text("status") })["succeeded"], 5)
	a.upstream.got("/limited", 5)
	equal(t, len(together(20, func(i int) string {
		return both[i%2].with("Idempotency-Key", "k").call("once", `{}`).succeeded().text("id")
	})), 1)
	a.upstream.got("/once", 1)

	b.call("cached", `{}`)
	b.call("cached", `{}`).has("cached", "true")
	a.delete("/api/v1/tools/cached/cache").is(204)
	eventually(t, "the cleared cache", func() bool { return b.call("cached", `{}`).text("cached") == "false" })

	key := a.post("/api/v1/keys", `{"name":"short"}`).is(201)
	b.as(key.text("key")).call("once", `{}`).succeeded()
	a.delete("/api/v1/keys/" + key.text("id")).is(204)
	eventually(t, "the revoked key", func() bool { return b.as(key.text("key")).call("cached", `{}`).status == 401 })

	a.delete("/api/v1/tools/cached").is(204)
	eventually(t, "the deleted tool", func() bool { return b.call("cached", `{}`).text("error.code") == "TOOL_NOT_FOUND" })
}

func TestAReplicaKeepsWhatItCachesJustAfterStarting(t *testing.T) {
	t.Parallel()
	c := start(t, storetest.Postgres(t), one(`http: {url: "${API}/t"}, controls: {cache: {ttl: 1h}}`))
	c.restart()
	c.call("t", `{}`).succeeded()
	time.Sleep(time.Second) // for each chore to have had its first turn
	c.call("t", `{}`).has("cached", "true")
}

func TestAnyReplicaTakesAnApprovalOrAPageAnswer(t *testing.T) {
	t.Parallel()
	a := startShop(t, storetest.Postgres(t))
	b, c := a.replica(), a.replica()
	a.replies(uses("cart 1"), uses("refund 1"), says("All done."))
	at := func(server *crib) *crib { return (&chat{crib: server}).anonymous("ann") }
	at(a.crib).write("Swap it").is(200)
	event := at(b).offered()
	at(c).post(event+"/claim", "").is(200)
	at(b).post(event+"/answer", `{"result":{"count":1}}`).is(204)
	for _, kind := range []string{"user", "staff"} {
		eventually(t, "an approval", func() bool { return c.get("/api/v1/approvals").text("items.0.kind") == kind })
		c.decide(c.get("/api/v1/approvals").text("items.0.id"), "approve").is(200)
	}
	at(b).feed("All done.")
	a.upstream.got("/refund", 1)
}

func TestAnotherReplicaCarriesOnARun(t *testing.T) {
	t.Parallel()
	a := startChat(t, storetest.Postgres(t), model.Compatible,
		`tools: [{name: stuck, http: {method: POST, url: "${API}/stall"}, `+byID+`}]`, "tools: [stuck]")
	b := &chat{crib: a.replica()}
	a.replies(uses("stuck 1"), says("It needs checking."))
	run := a.post("/api/v1/agents/a/runs?wait=0s", `{"message":"Go"}`).is(202)
	a.upstream.await("/stall", 1)
	a.kill()
	b.end(run).succeeded().has("calls.*.error.code", "OUTCOME_UNKNOWN")
	a.upstream.got("/stall", 1)
}

func TestShutdownLetsAWriteEnd(t *testing.T) {
	c := quick(t, `{tools: [{name: slow, http: {method: POST, url: "${API}/slow"}}], agents: [{name: a, tools: [slow]}]}`)
	c.upstream.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(300 * time.Millisecond) })
	call := c.post("/api/v1/agents/a/calls?wait=0s", `{"tool":"slow"}`).is(202)
	equal(t, c.Shutdown(t.Context()), nil)
	c.boot()
	c.outcome(call).succeeded()
}

func TestStalledUpstreamHoldsOnlyItsShare(t *testing.T) {
	c := quick(t, `
tools: [{name: stuck, http: {url: "${API}/stall"}, controls: {timeout: 5m}}, {name: quick, http: {url: "${API}/quick"}}]
agents: [{name: a, tools: [stuck, quick]}]`)
	statuses := together(1050, func(int) string {
		return fmt.Sprint(c.post("/api/v1/agents/a/calls?wait=0s", `{"tool":"stuck"}`).status)
	})
	equal(t, fmt.Sprint(statuses), "map[202:1000 429:50]")
	c.upstream.await("/stall", 1000)
	c.post("/api/v1/agents/a/calls/batch", `{"calls":[{"tool":"stuck"},{"tool":"quick"}]}`).
		has("calls.0.error.code", "RATE_LIMITED").has("calls.1.status", "succeeded")
}

func TestLargeBodiesShareABudget(t *testing.T) {
	c := quick(t, "")
	var uploads []net.Conn
	for range 8 {
		upload, err := net.Dial("tcp", strings.TrimPrefix(c.URL, "http://"))
		equal(t, err, nil)
		uploads = append(uploads, upload)
		// The server asks for the body once it has made room for it.
		_, _ = fmt.Fprintf(upload, "POST /api/v1/apply HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"+
			"Content-Type: application/json\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", adminKey, 16<<20)
		status, _ := bufio.NewReader(upload).ReadString('\n')
		equal(t, status, "HTTP/1.1 100 Continue\r\n")
	}
	large := `{"tools":[]}` + strings.Repeat(" ", 100_000)
	c.post("/api/v1/apply", large).is(503)
	c.post("/api/v1/apply", `{"tools":[]}`).is(200)
	c.get("/readyz").is(200)
	for _, upload := range uploads {
		_ = upload.Close()
	}
	eventually(t, "room", func() bool { return c.post("/api/v1/apply", large).status == 200 })
}

func TestTurnsKeepTheirOrderWhenAClockIsAhead(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t)
	c := startDesk(t, db, model.Compatible)
	c.replies(says("Noted."))
	first, ahead := c.say("First").succeeded().text("id"), id.Floor("run", time.Now().Add(time.Hour))
	pool := must(sql.Open("pgx", db.Postgres))
	must(pool.Exec(`UPDATE runs SET id = $2, record = replace(record, $1, $2) WHERE id = $1`, first, ahead))
	equal(t, pool.Close(), nil)
	c.say("Second").succeeded()
	c.get("/api/v1/runs").has("items.*.message", "Second First")
}
