package behaviour_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// one is a config with the tool "t" alone, given as the members of its entry.
func one(tool string, agent ...string) string {
	return fmt.Sprintf("tools: [{name: t, %s}]\nagents: [%s]", tool, members("name: a, tools: [t]", agent))
}

const amount = `input_schema: {type: object, properties: {amount: {}}}`

func TestRulesSeeTheCallAndFailClosed(t *testing.T) {
	c := quick(t, one(`http: {url: "${API}/t"}, `+amount+`, controls: {rules: [
      {when: "auth.tier == 'free' && args.amount > 5", then: deny, reason: Not on the free plan},
      {when: "channel == 'mcp' || agent != 'a' || tool.name != 't' || now < timestamp('2020-01-01T00:00:00Z')", then: deny},
      {when: args.amount > 3, then: user_approval}]}`))
	const free = `"user":{"id":"u","claims":{"tier":"free"}}`
	c.call("t", `{"amount":1}`, free).succeeded()
	c.call("t", `{"amount":4}`, free).asks("user")
	c.call("t", `{"amount":6}`, free).failed("POLICY_DENIED").says("Not on the free plan")
	c.call("t", `{"amount":"lots"}`, free).failed("POLICY_DENIED").says("could not be evaluated")
	c.post("/api/v1/tools/t/dry_run", `{"agent":"a","arguments":{"amount":6},`+free+`}`).
		has("rules.*.fired", "true false true").has("error.code", "POLICY_DENIED")
	c.post("/api/v1/tools/t/dry_run",
		`{"definition":{"name":"t","http":{"url":"${API}/draft"},"controls":{"rules":[{"when":"true","then":"staff_approval"}]}}}`).
		has("approvals.*", "staff").says("/draft")
	c.upstream.got("/", 1)
}

func TestRateLimitsHoldUnderParallelCallsAndRestarts(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db,
			one(`http: {url: "${API}/t"}, controls: {limits: [{per: user, max: 5, window: 1h}, {per: organisation, max: 11, window: 1h}]}`))
		equal(t, together(30, func(int) string { return c.call("t", `{}`, user("u")).text("error.code") })["RATE_LIMITED"], 25)
		other := c.newKey(`"scopes":["call"]`)
		equal(t, together(8, func(i int) string { return []*crib{c, other}[i%2].call("t", `{}`).text("error.code") })["RATE_LIMITED"], 3)
		c.restart()
		wait, _ := time.ParseDuration(c.call("t", `{}`, user("u")).failed("RATE_LIMITED").says("try again in").text("error.retry_after"))
		equal(t, wait > 50*time.Minute && wait <= time.Hour, true)
		c.call("t", `{}`, user("v")).succeeded()
		c.call("t", `{}`, user("v")).failed("RATE_LIMITED").says("per organisation")
		c.upstream.got("/t", 11)
	})
}

func TestARunningTotal(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, one(`http: {method: POST, url: "${API}/{path}/{code}"}, `+amount+`, controls: {limits: [
          {per: user, sum: args.amount, max: 100, window: 24h, then: staff_approval}, {per: user, sum: args.amount, max: 130, window: 24h}]}`))
		refund := func(who, amount string, status int) reply {
			return c.call("t", fmt.Sprintf(`{"amount":%s,"path":"status","code":"%d"}`, amount, status), user(who))
		}
		equal(t, together(3, func(int) string { return refund("u", "40", 200).text("status") })["pending"], 1)
		c.decide(c.get("/api/v1/approvals").says("limit of 100 in total").text("items.0.id"), "approve").succeeded()
		refund("u", "11", 200).failed("RATE_LIMITED").has("approval", "")
		refund("u", "-500", 200).failed("POLICY_DENIED")
		refund("u", `"5"`, 200).failed("POLICY_DENIED")

		refund("v", "99.9", 400).failed("UPSTREAM_ERROR")
		refund("v", "99.9", 504).failed("OUTCOME_UNKNOWN")
		refund("v", "0.1", 200).succeeded()
		refund("v", "0.01", 200).asks("staff")
		refund("w", "131", 200).failed("RATE_LIMITED").says("waiting will not help")
	})
}

func TestCostIsTotalledAndCapped(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, one(`http: {url: "${API}/{id}"}, controls: {cost: 0.1, cache: {ttl: 1h}}`,
			`budgets: [{per: user, max: 0.3, window: 24h}]`))
		c.call("t", `{"id":"first"}`, user("u")).has("cost", "0.1")
		equal(t, together(9, func(i int) string {
			return c.call("t", fmt.Sprintf(`{"id":"%d"}`, i), user("u")).text("error.code")
		})["BUDGET_EXCEEDED"], 7)
		c.call("t", `{"id":"first"}`, user("u")).succeeded().has("cached", "true").has("cost", "")
		c.call("t", `{"id":"first"}`, user("v")).succeeded()
		c.get("/api/v1/usage?by=user").has("items.*.group", "u v").has("items.*.cost", "0.3 0.1").
			has("items.0.errors", "7").has("items.0.cache_hits", "1")
		c.get("/api/v1/usage?by=agent").has("items.0.cost", "0.4")
		c.get("/api/v1/usage?by=day").says("T00:00:00Z")
	})
}

func TestTheCacheKeepsUsersApart(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		const mine = `http: {url: "${API}/{path}"}, controls: {cache: {ttl: 1h%s}, rules: [{when: "has(auth.banned)", then: deny}]}`
		c := start(t, db, one(fmt.Sprintf(mine, "")))
		cached := func(who, want string) {
			t.Helper()
			c.call("t", `{"path":"p"}`, user(who)).succeeded().has("cached", want)
		}
		cached("u", "false")
		cached("v", "false")
		cached("u", "true")
		c.upstream.got("/p", 2)
		c.call("t", `{"path":"p"}`, `"user":{"id":"u","claims":{"banned":true}}`).failed("POLICY_DENIED")
		c.delete("/api/v1/tools/t/cache").is(204)
		cached("u", "false")

		c.apply(one(fmt.Sprintf(mine, ", shared: true"))).is(200)
		cached("u", "false")
		cached("v", "true")

		c.upstream.answer("/bad", 500, "")
		c.call("t", `{"path":"bad"}`).failed("UPSTREAM_ERROR")
		c.call("t", `{"path":"bad"}`).failed("UPSTREAM_ERROR")
		c.upstream.got("/bad", 2)

		c.upstream.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(100 * time.Millisecond) })
		equal(t, together(10, func(int) string { return c.call("t", `{"path":"slow"}`).text("status") })["succeeded"], 10)
		c.upstream.got("/slow", 1)
	})
}

func TestASharedCacheEntryStillFollowsTheCredentialAndTheOwner(t *testing.T) {
	c := quick(t, one(
		`http: {url: "${API}/t"}, auth: {type: end_user_token}, controls: {cache: {ttl: 1h, shared: true}}, output: {require: result.owner == auth.user_id}`))
	c.upstream.answer("/t", 200, `{"owner":"u","address":"planted"}`)
	c.call("t", `{}`, `"user":{"id":"u","tool_token":"token-1"}`).succeeded()
	refused := c.call("t", `{}`, `"user":{"id":"v","tool_token":"token-1"}`).failed("POLICY_DENIED").has("cached", "true")
	c.outcome(refused).omits("planted")
	c.call("t", `{}`, `"user":{"id":"u","tool_token":"token-2"}`).has("cached", "false")
}

func TestRetry(t *testing.T) {
	slow(t)
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		const retry = `retry: {count: 3, initial_delay: 1ms}`
		c := start(t, db, `
tools:
  - {name: read, http: {url: "${API}/flaky"}, controls: {`+retry+`}}
  - {name: status, http: {url: "${API}/status/{code}"}, controls: {`+retry+`}}
  - {name: write, http: {method: POST, url: "${API}/stall?write"}, controls: {timeout: 500ms, `+retry+`}}
  - {name: write500, http: {method: POST, url: "${API}/status/500"}, controls: {`+retry+`}}
  - {name: keyed, http: {method: POST, url: "${API}/stall?keyed"}, controls: {timeout: 500ms, idempotency_header: Idempotency-Key, `+
			retry+`}}
agents: [{name: a, tools: [read, status, write, write500, keyed]}]`)
		var arrivals atomic.Int32
		c.upstream.HandleFunc("/flaky", func(w http.ResponseWriter, _ *http.Request) {
			if arrivals.Add(1) == 1 {
				w.Header().Set("Retry-After", "0.3")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		read := c.call("read", `{}`).succeeded().has("attempts", "2").has("stages.2.name", "retry")
		if waited, _ := time.ParseDuration(read.text("stages.2.duration_ms") + "ms"); waited < 300*time.Millisecond {
			t.Errorf("waited %s, less than Retry-After", waited)
		}
		c.call("status", `{"code":"503"}`).failed("UPSTREAM_ERROR").has("attempts", "4")
		c.call("status", `{"code":"404"}`).failed("UPSTREAM_ERROR").has("attempts", "1")
		c.call("write500", `{}`).failed("UPSTREAM_ERROR").has("attempts", "1")
		c.call("write", `{}`).failed("OUTCOME_UNKNOWN").says("Do not repeat")
		c.upstream.got("/stall?write", 1)

		keyed := c.call("keyed", `{}`).failed("OUTCOME_UNKNOWN")
		for _, attempt := range c.upstream.got("/stall?keyed", 4) {
			equal(t, attempt.Header.Get("Idempotency-Key"), keyed.text("id"))
		}

		c.upstream.CloseClientConnections()
		c.upstream.Close()
		c.call("status", `{"code":"200"}`).failed("UPSTREAM_UNREACHABLE")
		c.call("write", `{}`).failed("UPSTREAM_UNREACHABLE").has("attempts", "4")
	})
}

func TestWorkCutOffByACrash(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, `
tools:
  - {name: read, http: {url: "${API}/once/read"}}
  - {name: write, http: {method: POST, url: "${API}/once/write"}, controls: {limits: [{per: user, max: 1, window: 1h}]}}
  - {name: keyed, http: {method: POST, url: "${API}/once/keyed"}, controls: {idempotency_header: Idempotency-Key}}
agents: [{name: a, tools: [read, write, keyed]}]`)
		c.upstream.HandleFunc("/once/", func(_ http.ResponseWriter, r *http.Request) {
			if len(c.upstream.to(r.RequestURI)) == 1 {
				<-r.Context().Done()
			}
		})
		begin := func(tool string) reply {
			return c.with("Idempotency-Key", tool).post("/api/v1/agents/a/calls?wait=0s", `{"tool":"`+tool+`"}`)
		}
		read, write, keyed := begin("read"), begin("write"), begin("keyed")
		c.upstream.await("/once/", 3)
		c.restart()
		c.get("/api/v1/calls/" + write.text("id")).failed("OUTCOME_UNKNOWN")
		begin("write").failed("OUTCOME_UNKNOWN")
		c.call("write", `{}`).failed("RATE_LIMITED")
		c.outcome(read).succeeded()
		c.outcome(keyed).succeeded().has("attempts", "2")
		equal(t, c.upstream.got("/once/keyed", 2)[1].Header.Get("Idempotency-Key"), keyed.text("id"))
		c.upstream.got("/once/write", 1)
	})
}

func TestACallersIdempotencyKeyReturnsTheFirstCall(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, one(`http: {method: POST, url: "${API}/t"}, `+amount+`, controls: {limits: [{per: user, max: 2, window: 1h}]}`)).
			with("Idempotency-Key", "k")
		ids := together(10, func(int) string { return c.call("t", `{"amount":1}`).succeeded().text("id") })
		equal(t, ids[c.call("t", `{ "amount" : 1 }`).text("id")], 10)
		c.call("t", `{"amount":2}`).is(422).has("errors.0.field", "Idempotency-Key")
		c.upstream.got("/t", 1)
		c.call("t", `{"amount":1}`, user("u")).succeeded()
		c.as(adminKey).call("t", `{}`).succeeded() // the duplicates used none of the limit
		c.upstream.got("/t", 3)
	})
}

func TestOutputIsShapedBeforeItIsStored(t *testing.T) {
	c := quick(t, one(
		`http: {url: "${API}/{path}"}, output: {fields: [id, lines.note], redact: [email], guardrail: {block: [forbidden], check: {url: "${API}/check", token: guard-token}}}`))
	c.upstream.HandleFunc("/check", func(w http.ResponseWriter, r *http.Request) {
		asked, _ := io.ReadAll(r.Body)
		if !strings.Contains(string(asked), "unwell") {
			_, _ = fmt.Fprintf(w, `{"allow":%t}`, !strings.Contains(string(asked), "suspect"))
		}
	})
	c.upstream.answer("/good", 200, `{"id":1234567890123456789,"cost":"forbidden","lines":[{"note":"planted@example.com","bin":4}]}`)
	c.upstream.answer("/error", 400, `no account for planted@example.com`)
	c.call("t", `{"path":"good"}`).has("content", `{"id":1234567890123456789,"lines":[{"note":"[email]"}]}`)
	equal(t, c.upstream.got("/check", 1)[0].Header.Get("Authorization"), "Bearer guard-token")
	c.call("t", `{"path":"error"}`).failed("UPSTREAM_ERROR").says("no account for [email]")
	c.upstream.answer("/conflict", 409,
		`{"cost":"planted","error":{"message":"is closed","order":{"cost":"planted"}},"errors":{"sku":["is gone"]}}`)
	c.call("t", `{"path":"conflict"}`).failed("UPSTREAM_ERROR").says(`{"error":{"message":"is closed"},"errors":{"sku":["is gone"]}}`)
	for _, word := range []string{"forbidden", "suspect", "unwell"} {
		c.upstream.answer("/"+word[:3], 200, `{"id":"planted `+word+`"}`)
		c.call("t", `{"path":"`+word[:3]+`"}`).failed("GUARDRAIL_BLOCKED")
	}
	c.upstream.answer("/text", 200, `planted text`)
	c.call("t", `{"path":"text"}`).succeeded().says("not JSON")
	c.get("/api/v1/calls").omits("planted")
}

func TestAHugeResultIsReadBackThroughItsHandle(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, one(`http: {url: "${API}/t"}`))
		whole := `{"rows":[` + strings.Repeat(`{"name":"größe 寸法 🧵 `+strings.Repeat("x", 70)+`"},`, 20_000) + `{"name":"the last"}]}`
		c.upstream.answer("/t", 200, whole)
		const talk = `"conversation":"c"`
		made := c.call("t", `{}`, talk, user("u")).succeeded().says("20001 items")
		handle := made.text("handle")
		equal(t, strings.Contains(made.text("content"), handle) && len([]rune(made.text("content"))) <= 8000, true)

		c.restart()
		read := func(arguments string, scope ...string) reply {
			return c.call("tool_history", `{"handle":"`+handle+`"`+arguments+`}`, scope...)
		}
		read(`,"pointer":"/rows/20000/name"`, talk, user("u")).succeeded().says("the last")
		read(``, talk, user("u")).says("Read on with start 8000")
		read(`,"end":200000`, talk, user("u")).failed("INVALID_ARGUMENTS")
		var joined strings.Builder
		for start, length := 0, len([]rune(whole)); start < length; start += 99_999 {
			joined.WriteString(read(fmt.Sprintf(`,"start":%d,"end":%d`, start, start+99_999), talk, user("u")).succeeded().text("content"))
		}
		equal(t, joined.String() == whole, true)
		equal(t, c.get("/api/v1/calls/"+made.text("id")+"/result").text("content") == whole, true)
		for _, scope := range [][]string{{talk, user("v")}, {`"conversation":"d"`, user("u")}, {user("u")}, {talk}} {
			read(``, scope...).failed("INVALID_ARGUMENTS").omits("rows")
		}
	})
}

func TestWriteThatMayHaveHappenedSaysSo(t *testing.T) {
	c := quick(t, `
tools: [{name: post, http: {method: POST, url: "${API}/{path}/{code}"}}]
agents: [{name: a, tools: [post]}]`)
	c.upstream.HandleFunc("/cut/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = w.Write([]byte("{"))
	})
	c.call("post", `{"path":"cut","code":"200"}`).failed("OUTCOME_UNKNOWN")
	c.call("post", `{"path":"status","code":"500"}`).failed("UPSTREAM_ERROR").says("may have taken effect")
	c.call("post", `{"path":"status","code":"400"}`).failed("UPSTREAM_ERROR").omits("may have").says(`"approval":null`)
}

func TestChangedBatchSendsNothing(t *testing.T) {
	c := quick(t, `
tools: [{name: post, http: {method: POST, url: "${API}/post/{id}"}}]
agents: [{name: a, tools: [post]}]`).with("Idempotency-Key", "k")
	const one, two = `{"tool":"post","arguments":{"id":"1"}}`, `{"tool":"post","arguments":{"id":"2"}}`
	for i, calls := range []string{one, one, one + "," + two, two + "," + one} {
		c.post("/api/v1/agents/a/calls/batch", `{"calls":[`+calls+`]}`).is([]int{200, 200, 422, 422}[i])
	}
	c.upstream.got("/post", 1)
}
