package behaviour_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const airlineTests = `
tests:
  - name: own_booking
    agent: a
    tool: cancel
    user: {id: u}
    arguments: {id: B1}
    reads: [{tool: get_booking, arguments: {id: B1}, result: {user: u, total: 5, flights: []}}]
    expect: allow
    rules: []
  - name: dear_booking
    agent: a
    tool: cancel
    user: {id: u}
    arguments: {id: B1}
    reads: [{tool: get_booking, arguments: {id: B1}, result: {user: u, total: 950, flights: []}}]
    expect: staff_approval
    rules: [watched, pricey]`

func TestAChangeThatBreaksATestIsRefused(t *testing.T) {
	c := quick(t, airline+airlineTests)
	c.get("/api/v1/test_results").has("passed", "2").has("untested_rules.*", "owner flown")
	looser := strings.Replace(airline, "> 900", "> 1000", 1)
	c.apply(looser).is(409).says("dear_booking", "expected staff_approval, and got allow", "force")
	c.apply(looser, "dry_run=true").has("broken_tests.*.name", "dear_booking").has("broken_tests.0.facts.0.value.total", "950")
	c.put("/api/v1/agents/a", `{"tools":["get_booking"]}`).is(409).says("has no tool cancel")
	c.apply(strings.Replace(airlineTests, "flights: []", "flights: [F1]", 1)).is(409).says("no read of get_flight", "F1")
	c.apply(strings.Replace(airlineTests, "arguments: {id: B1}\n    reads", "arguments: {di: B1}\n    reads", 1)).
		is(409).says("arguments are not valid")

	c.rename("tools", "get_booking", "booking").is(200)
	c.rename("agents", "a", "b").is(200)
	c.put("/api/v1/tools/cancel?force=true", strings.Replace(c.get("/api/v1/tools/cancel").body, "> 900", "> 1000", 1)).is(200)
	c.get("/api/v1/test_results").has("failed", "1")
	c.put("/api/v1/agents/b", `{"description":"A test that already fails stops nothing else.","tools":["cancel"]}`).is(200)
	c.upstream.got("/", 0)
}

func TestALoggedCallBecomesATestWithoutPersonalData(t *testing.T) {
	c := quick(t, strings.Replace(airline, "facts.booking.user != auth.user_id",
		"facts.booking.email != auth.email || facts.booking.user != auth.user_id", 1))
	c.fly()
	c.upstream.answer("/bookings/mine", 200,
		`{"user":"planted-id","email":"planted@example.org","total":951,"flights":["F1"],"holder":"Planted Name"}`)
	call := c.call("cancel", `{"id":"mine"}`, `"user":{"id":"planted-id","claims":{"email":"planted@example.org","phone":"planted"}}`)
	path := "/api/v1/calls/" + call.text("id") + "/test"
	c.post(path+"?dry_run=true", "").is(200).has("expect", "staff_approval").
		has("rules.*", "pricey watched").has("reads.#", "2").omits("lanted")
	c.get("/api/v1/tests").has("items.#", "0")
	c.post(path, `{"name":"from_the_log"}`).is(200)
	c.get("/api/v1/test_results").has("results.*.name", "from_the_log").has("passed", "1")
	c.post("/api/v1/calls/"+c.call("cancel", `{}`).text("id")+"/test", "").is(409)
}

func (c *crib) replay(yaml, query string) reply {
	c.t.Helper()
	file := must(configfile.Read("test.yaml", []byte(yaml), func(string) (string, bool) { return c.upstream.URL, true }))
	return c.post("/api/v1/replay?"+query, string(file.JSON())).is(200)
}

func TestAReplayShowsWhatAChangeWouldHaveDone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, airline)
		c.fly()
		gold := `"conversation":"c","user":{"id":"u","claims":{"tier":"gold"}}`
		c.call("get_booking", `{"id":"cheap"}`, gold).succeeded()
		cheap, dear := c.call("cancel", `{"id":"cheap"}`, gold).succeeded(), c.call("cancel", `{"id":"dear"}`, user("u"))
		c.call("cancel", `{"id":"cheap"}`, user("other")).failed("POLICY_DENIED")
		c.call("cancel", `{}`).failed("INVALID_ARGUMENTS")
		sent := len(c.upstream.to("/"))
		with := func(rule string) string {
			return strings.Replace(airline, "      rules:\n", "      rules:\n        - "+rule+"\n", 1)
		}

		c.replay(airline, "").has("calls", "4").has("changed", "0").has("undecided", "0")
		c.replay(strings.Replace(airline, "> 900", "> 1000", 1), "tool=cancel").has("calls", "3").has("items.*.call", dear.text("id")).
			has("items.0.before", "staff_approval").has("items.0.after", "allow").
			has("by_rule.0.rules.*", "pricey watched").has("days.0.allowed", "1")
		c.replay(with(`{name: gold, when: "auth.?tier.orValue('') == 'gold' && now < timestamp('2200-01-01T00:00:00Z')", then: deny}`), "").
			has("items.*.call", cheap.text("id")).has("items.0.rules.*", "gold watched")
		c.replay(with(`{name: looked, when: "conversation.calls.get_booking == 1", then: user_approval}`), "").
			has("changed", "1").has("undecided", "2").has("items.*.after", "  user_approval")
		c.replay(with(`{when: "has(facts.unread.x)", then: deny}`), "").has("undecided", "3").says("lacks a read")
		c.replay(`agents: [{name: a, tools: [get_booking]}]`, "").has("changed", "2")
		c.replay(airline, "since=2200-01-01T00:00:00Z").has("calls", "0")
		streamed, _ := c.with("Accept", "text/event-stream").stream("POST", "/api/v1/replay", `{}`, `"result"`)
		streamed.has("0.progress.done", "0").has("1.result.calls", "4")

		equal(t, len(c.upstream.to("/")), sent)
		c.get("/api/v1/tools/cancel").has("version", "1")
		c.newKey(`"scopes":["read"]`).post("/api/v1/replay", `{}`).is(403)
	})
}

func TestOlderRecordsAreUndecidedWhereTheyLackWhatARuleNeeds(t *testing.T) {
	inFormat8(t, func(func(string, ...any)) {}, func(t *testing.T, db storetest.Database, _ fixture) {
		c := startKept(t, db, says("Nobody approved it."))
		with := func(when string) reply {
			return c.replay(`agents: [{name: a, tools: [ticket], rules: [{when: "`+when+`", then: deny}]}]`, "tool=ticket").has("calls", "1")
		}
		with("auth.user_id == 'u' && args.id == '1'").has("items.0.before", "user_approval").has("items.0.after", "deny")
		with("auth.user_id == 'v'").has("items.#", "0")
		with("has(auth.tier)").has("undecided", "1")
		with("conversation.calls.read > 0").has("undecided", "1")
	})
}

func TestEachRuleIsCounted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, airline)
		c.fly()
		c.call("cancel", `{"id":"cheap"}`, user("u")).succeeded()
		c.decide(c.call("cancel", `{"id":"dear"}`, user("u")).asks("staff"), "approve").succeeded()
		c.decide(c.call("cancel", `{"id":"dear"}`, user("u")).asks("staff"), "deny")
		c.get("/api/v1/rule_usage?tool=cancel").has("items.*.rule", "watched pricey").has("items.*.matched", "3 2").
			has("items.*.watched", "3 0").has("items.*.approved", "0 1").has("items.*.denied", "0 1")
		c.get("/api/v1/calls?rule=pricey").has("items.#", "2")
		c.get("/api/v1/calls?rule=price").has("items.#", "0")
		c.get("/metrics").says(`toolcrib_rule_matches_total{enforced="false",organisation="default",rule="watched",then="deny",tool="cancel"} 3`)
	})
}

func TestAnyVersionCanBeRestored(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, `
tools:
  - name: pay
    http: {method: POST, url: "${API}/pay"}
    auth: {type: bearer, token: the-pay-token}
    controls: {rules: [{when: "agent == 'a'", then: staff_approval}]}
agents: [{name: a, tools: [pay]}]`)
		c.put("/api/v1/tools/pay", `{"name":"send","http":{"method":"POST","url":"${API}/send"},"auth":{"type":"bearer"}}`).is(200)
		c.put("/api/v1/agents/a", `{"name":"b"}`).is(200)
		c.post("/api/v1/tools/send/versions/1/restore", "").is(200).has("name", "send").
			has("version", "3").has("controls.rules.0.when", "agent == 'b'")
		c.post("/api/v1/agents/b/versions/1/restore", "").is(200).has("tools.*.name", "send")
		c.decide(c.post("/api/v1/agents/b/calls", `{"tool":"send"}`).asks("staff"), "approve").succeeded()
		equal(t, c.upstream.got("/pay", 1)[0].Header.Get("Authorization"), "Bearer the-pay-token")
		c.post("/api/v1/tools/send/versions/9/restore", "").is(404)
		c.with("If-Match", "1").post("/api/v1/tools/send/versions/2/restore", "").is(412)
	})
}

func TestARestoredVersionHasItsToolsUnderTheirPresentNames(t *testing.T) {
	c := start(t, storetest.Database{Folder: t.TempDir()}, `
tools: [{name: x, http: {url: "${API}/x"}}, {name: y, http: {url: "${API}/y"}}]
agents: [{name: a, tools: [x]}]`)
	c.put("/api/v1/agents/a", `{"name":"a","tools":["x","y"]}`).is(200).has("version", "2")
	c.put("/api/v1/tools/x", `{"name":"renamed","http":{"url":"${API}/x"}}`).is(200)
	c.put("/api/v1/tools/y", `{"name":"x","http":{"url":"${API}/y"}}`).is(200)
	c.put("/api/v1/agents/a", `{"name":"a","tools":["x"]}`).is(200).has("version", "5")
	c.post("/api/v1/agents/a/versions/2/restore", "").is(200).has("tools.*.name", "renamed x")
	c.post("/api/v1/agents/a/versions/1/restore", "").is(200).has("tools.*.name", "renamed")
	c.post("/api/v1/agents/a/versions/5/restore", "").is(200).has("tools.*.name", "x")
}

func TestAnUnknownOutcomeWaitsForStaff(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, `
tools:
  - {name: pay, http: {method: POST, url: "${API}/status/504"}, controls: {limits: [{per: user, sum: "60", max: 150, window: 1h}]}}
  - {name: flow, type: workflow}
workflows: [{name: flow, steps: [{name: s, tool: pay}]}]
webhooks: [{name: ops, url: "${API}/hook", secret: whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSx, events: [call.outcome_unknown]}]
agents: [{name: a, tools: [pay, flow]}]`)
		key := c.newKey(`"user":{"id":"u"}`)
		key.call("pay", `{}`).failed("OUTCOME_UNKNOWN")
		key.call("flow", `{}`).failed("OUTCOME_UNKNOWN")
		key.call("pay", `{}`).failed("RATE_LIMITED")
		queue := c.get("/api/v1/calls?unresolved=true").has("items.*.tool", "pay pay")
		c.get("/metrics").says(`toolcrib_unknown_outcomes{organisation="default"} 2`)
		contains(t, c.upstream.await("/hook", 2)[0].Body, "call.outcome_unknown")

		first, second := "/api/v1/calls/"+queue.text("items.1.id"), "/api/v1/calls/"+queue.text("items.0.id")
		key.post(first+"/resolution", `{"outcome":"did_not_happen"}`).is(403)
		c.post(first+"/resolution", `{"outcome":"maybe"}`).is(422)
		c.post(first+"/resolution", `{"outcome":"happened","note":"In the bank's statement"}`).
			failed("OUTCOME_UNKNOWN").has("resolution.outcome", "happened")
		c.post(first+"/resolution", `{"outcome":"did_not_happen"}`).is(409)
		c.get(first).says("statement")
		key.get(first).says("happened").omits("statement")
		key.get("/api/v1/calls").omits("statement")
		key.call("pay", `{}`).failed("RATE_LIMITED")

		together(4, func(int) string { return c.post(second+"/resolution", `{"outcome":"did_not_happen"}`).is(200).body })
		c.get("/api/v1/calls?unresolved=true").has("items.#", "0")
		key.call("pay", `{}`).failed("OUTCOME_UNKNOWN")
		key.call("pay", `{}`).failed("RATE_LIMITED")
	})
}

func TestAnExportWithVariablesAppliesToAnotherServer(t *testing.T) {
	c := quick(t, everywhere)
	exported := c.get("/api/v1/export?variables=true").omits("planted").says("[secret:TOOL_PAY_HTTP_HEADERS_X_API_KEY]").body
	exported = strings.Replace(exported, "[secret:WEBHOOK_DESK_SECRET]", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSx", 1)
	other := start(t, storetest.SQLite(t), "", c.upstream.Listener.Addr().String())
	other.post("/api/v1/apply", c.get("/api/v1/export").body).is(422).says("is required")
	other.post("/api/v1/apply", regexp.MustCompile(`\[secret:\w+]`).ReplaceAllString(exported, "planted-on-the-other-server-0123")).is(200)
	equal(t, other.get("/api/v1/export").body, c.get("/api/v1/export").body)
	other.call("pay", `{"password":"p"}`).succeeded()
	equal(t, c.upstream.got("/services", 1)[0].Header.Get("X-Workspace"), "planted-on-the-other-server-0123")
}
