package behaviour_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const airline = `
tools:
  - {name: get_booking, http: {url: "${API}/bookings/{id}"}, output: {fields: [total]}, controls: {cache: {ttl: 1h}}}
  - {name: get_flight, http: {url: "${API}/flights/{number}"}}
  - {name: verify, http: {url: "${API}/verify"}}
  - name: cancel
    http: {method: POST, url: "${API}/cancel/{id}"}
    controls:
      facts:
        - {name: booking, tool: get_booking, inputs: {id: args.id}}
        - {name: legs, for_each: facts.booking.flights, tool: get_flight, inputs: {number: item}}
        - {name: flown, value: "facts.legs.exists(leg, leg.status == 'landed')"}
        - {name: unread, tool: verify}
      rules:
        - {name: owner, when: facts.booking.user != auth.user_id, then: deny, reason: Not this customer's booking}
        - {name: flown, when: facts.flown, then: deny, reason: The trip has begun}
        - {name: pricey, when: facts.booking.total > 900, then: staff_approval}
        - {name: watched, when: facts.booking.total > 10, then: deny, enforce: false}
      limits: [{per: user, sum: facts.booking.total, max: 2000, window: 1h}]
agents: [{name: a, tools: [cancel, get_booking]}]`

// fly serves the bookings, whose flights have landed once the switch is set.
func (c *crib) fly() *atomic.Bool {
	landed := new(atomic.Bool)
	c.upstream.answer("/bookings/cheap", 200, `{"user":"u","total":80,"flights":["F1","F2","F1"],"passport":"P-planted"}`)
	c.upstream.answer("/bookings/dear", 200, `{"user":"u","total":951,"flights":["F1"],"passport":"P-planted"}`)
	c.upstream.answer("/bookings/lost", 404, `{"error":"planted"}`)
	c.upstream.HandleFunc("/flights/", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"status":%q}`, map[bool]string{true: "landed", false: "on time"}[landed.Load()])
	})
	return landed
}

func TestRulesReadTheRecords(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, airline)
		landed, key := c.fly(), c.newKey(`"user":{"id":"u"}`)
		key.call("get_booking", `{"id":"cheap"}`).has("content", `{"total":80}`)
		done := key.call("cancel", `{"id":"cheap"}`).succeeded().has("rules", `[{"enforced":false,"name":"watched","then":"deny"}]`)
		c.upstream.got("/bookings/cheap", 2)
		c.upstream.got("/flights", 2)
		c.upstream.got("/verify", 0)

		reads := c.get("/api/v1/calls?parent="+done.text("id")).has("items.*.step", "legs legs booking").omits("planted")
		key.get("/api/v1/calls/" + reads.text("items.0.id")).is(404)
		key.get("/api/v1/calls").has("items.#", "2")
		evidence := "/api/v1/calls/" + done.text("id") + "/evidence"
		c.get(evidence).has("facts.*.name", "booking legs flown").says("P-planted")
		c.newKey(`"scopes":["read","approve"]`).get(evidence).has("facts.#", "3").omits("planted")

		key.call("cancel", `{"id":"lost"}`).failed("FACT_UNAVAILABLE").says("booking").omits("planted")
		landed.Store(true)
		c.call("cancel", `{"id":"cheap"}`, user("other")).failed("POLICY_DENIED").says("Not this customer's booking; The trip has begun")
		c.post("/api/v1/tools/cancel/dry_run", `{"arguments":{"id":"cheap"},`+user("u")+`}`).has("decision", "deny").has("facts.2.value", "true")
		key.post("/api/v1/agents/a/calls/check", `{"tool":"cancel","arguments":{"id":"cheap"}}`).
			has("reasons.*", "The trip has begun").omits("planted")
		c.upstream.got("/cancel", 1)
	})
}

func TestFactsAreReadAgainAfterAnApproval(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, airline)
		landed, key := c.fly(), c.newKey(`"user":{"id":"u"}`)
		first, second := key.call("cancel", `{"id":"dear"}`).asks("staff"), key.call("cancel", `{"id":"dear"}`).asks("staff")
		c.get("/api/v1/approvals").has("items.0.facts", `{"facts.booking.total":951}`)
		key.get("/api/v1/approvals").has("items.#", "2").omits("facts")
		c.restart()
		c.decide(first, "approve").succeeded()
		landed.Store(true)
		c.decide(second, "approve").failed("POLICY_DENIED").says("The trip has begun")
		c.upstream.got("/cancel", 1)

		landed.Store(false)
		c.decide(key.call("cancel", `{"id":"dear"}`).asks("staff"), "approve").succeeded()
		key.call("cancel", `{"id":"dear"}`).failed("RATE_LIMITED")
	})
}

func TestAFactThatCouldNotWorkIsRefusedAtSave(t *testing.T) {
	c := quick(t, airline)
	for change, want := range map[[2]string]string{
		{"tool: verify}", "tool: verfy}"}:                                                                `did you mean "verify"`,
		{"when: facts.flown", "when: facts.flwn"}:                                                        `did you mean "flown"`,
		{"inputs: {id: args.id}", "inputs: {id: facts.flown}"}:                                           "no earlier fact",
		{"inputs: {id: args.id}", "inputs: {id: item}"}:                                                  "for_each",
		{"inputs: {id: args.id}", "inputs: {ids: args.id}"}:                                              "has no input",
		{"when: facts.flown", "when: conversation.calls.verfy == 0"}:                                     `did you mean "verify"`,
		{`verify, http: {`, `verify, http: {method: POST, `}:                                             "changes something",
		{`verify, http: {`, `verify, controls: {approval: user}, http: {`}:                               "approval",
		{`verify, http: {`, `verify, controls: {facts: [{name: again, tool: verify}]}, http: {`}:         "cycle",
		{"tools: [cancel,", "tools: [{name: cancel, controls: {facts: [{name: booking, value: '1'}]}},"}: "an earlier fact is named",
		{"tools: [cancel,", "rules: [{when: facts.flown, then: deny}], tools: [cancel,"}:                 "agents[0].rules[0].when",
	} {
		c.apply(strings.Replace(airline, change[0], change[1], 1)).is(422).says(want)
	}
	c.put("/api/v1/tools/get_flight", `{"http":{"method":"DELETE","url":"${API}/flights/{number}"}}`).is(409).says("cancel")
	c.delete("/api/v1/tools/get_flight").is(409)
}

func TestFactsAreReadInParallelWithinLimits(t *testing.T) {
	c := quick(t, `
tools:
  - {name: read, http: {url: "${API}/read/{n}"}, input_schema: {type: object, properties: {n: {type: integer}}}}
  - {name: broken, http: {url: "${API}/status/500"}}
  - {name: pay, http: {method: POST, url: "${API}/pay"}, input_schema: {type: object, properties: {count: {type: integer}}}}
agents:
  - name: a
    tools:
      - name: pay
        controls:
          facts:
            - {name: all, for_each: lists.range(args.count), tool: read, inputs: {n: item}}
            - {name: skipped, when: "false", tool: broken}
            - {name: failing, tool: broken}
          rules:
            - {when: "has(facts.skipped) || facts.all != lists.range(args.count)", then: deny}
            - {when: facts.failing.fraud, then: deny, enforce: false}`)
	c.upstream.HandleFunc("/read/{n}", func(w http.ResponseWriter, r *http.Request) {
		c.upstream.await("/read", 8)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, r.PathValue("n"))
	})
	c.call("pay", `{"count":250}`).succeeded()
	c.call("pay", `{"count":600}`).failed("FACT_UNAVAILABLE").says("limit of 500 reads")
	c.upstream.got("/pay", 1)
}

func TestRequireReadsFacts(t *testing.T) {
	c := quick(t, `
tools:
  - {name: account, http: {url: "${API}/account"}}
  - name: invoice
    http: {url: "${API}/invoice/{id}"}
    controls: {facts: [{name: account, tool: account}]}
    output: {require: result.account == facts.account.id}
agents: [{name: a, tools: [invoice]}]`)
	c.upstream.answer("/account", 200, `{"id":7}`)
	c.upstream.answer("/invoice/own", 200, `{"account":7}`)
	c.upstream.answer("/invoice/other", 200, `{"account":8}`)
	c.call("invoice", `{"id":"own"}`).succeeded()
	c.call("invoice", `{"id":"other"}`).failed("POLICY_DENIED")
}

func TestAFactIsNeverAListsFirstPage(t *testing.T) {
	c := quick(t, `
tools:
  - {name: refunds, http: {url: "${API}/refunds"}}
  - name: pay
    http: {method: POST, url: "${API}/pay"}
    controls: {facts: [{name: earlier, tool: refunds}], rules: [{when: size(facts.earlier) > 1, then: deny}]}
agents: [{name: a, tools: [pay]}]`)
	c.upstream.HandleFunc("/refunds", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `</refunds?page=2>; rel="next"`)
		_, _ = fmt.Fprint(w, `[{"amount":1}]`)
	})
	c.call("pay", `{}`).failed("FACT_UNAVAILABLE")
}

func TestAnEditWithdrawsOnlyWhatWouldBeSentDifferently(t *testing.T) {
	const file = `
tools:
  - name: refund
    description: Refunds.
    http: {method: POST, url: "${API}/refund", headers: [{name: X-API-Key, value: first-key}]}
    input_schema: {type: object, properties: {amount: {type: number}, to: {type: string}}}
    controls: {rules: [{when: args.amount > 50, then: staff_approval}, {when: args.amount > 500, then: deny}]}
agents: [{name: a, tools: [{name: refund, inputs: {to: card}}]}]`
	c := quick(t, file)
	ask := func(amount string) string { return c.call("refund", `{"amount":`+amount+`}`).asks("staff") }
	small, large, added := ask("100"), ask("400"), ask("100")
	edited := strings.NewReplacer("Refunds.", "Pays back.", "> 50,", "> 60,", "> 500", "> 300", "first-key", "other-key").Replace(file)
	c.apply(edited, "dry_run=true").has("withdraws", "")
	c.apply(edited).is(200)
	c.decide(small, "approve").succeeded()
	c.decide(large, "approve").failed("POLICY_DENIED")

	c.apply(strings.Replace(edited, "rules: [", "rules: [{name: new, when: 'true', then: staff_approval}, ", 1)).is(200)
	again := c.decide(added, "approve")
	again.asks("staff")
	c.post("/api/v1/agents/a/plan", `{"tools":[{"name":"refund","inputs":{"to":"cash"}}]}`).has("withdraws", "1")
	c.apply(strings.Replace(edited, "/refund", "/elsewhere", 1)).is(200)
	c.get("/api/v1/calls/"+again.text("id")).failed("TOOL_CHANGED").has("approval.status", "cancelled")
}
