package behaviour_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const gated = `
tools:
  - name: refund
    http: {method: POST, url: "${API}/refund"}
    input_schema: {type: object, properties: {amount: {type: number}, note: {type: string}, api_key: {type: string}}, required: [amount]}
    controls:
      rules:
        - {when: args.amount > 50, then: staff_approval, reason: Large refund}
        - {when: args.amount > 1e19, then: deny, reason: Far too large}
  - {name: send, safety: write_sensitive, http: {method: POST, url: "${API}/send/{id}"}, controls: {remember_approval: true}}
  - {name: erase, http: {method: DELETE, url: "${API}/erase"}, controls: {remember_approval: true}}
  - {name: both, safety: write_sensitive, http: {method: POST, url: "${API}/both"}, controls: {remember_approval: true, rules: [{when: "true", then: staff_approval}]}}
  - {name: hurry, http: {method: POST, url: "${API}/hurry/{id}"}, controls: {approval: user, approval_timeout: 1ms}}
  - {name: broken, http: {method: POST, url: "${API}/status/400"}, controls: {approval: user}}
agents: [{name: a, tools: [refund, send, erase, both, hurry, broken]}]
`

func TestAnApprovalSurvivesARestartAndRunsOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, gated)
		c.call("refund", `{"amount":50}`).succeeded()
		paused := c.call("refund", `{"amount":1234567890123456789,"note":"a\u202eb","api_key":"planted"}`).is(202).omits("planted")
		approval := paused.asks("staff")
		paused.has("approval.why.0", "Large refund").says("tool: refund", "amount: 1234567890123456789")
		if prompt := paused.text("approval.prompt"); strings.Contains(prompt, "\u202e") {
			t.Fatalf("an invisible character is in %q", prompt)
		}

		c.restart()
		c.get("/api/v1/approvals").has("items.*.id", approval)
		outcomes := together(10, func(int) string { return c.decide(approval, "approve").text("content") })
		equal(t, outcomes[c.decide(approval, "approve").succeeded().text("content")], 10)
		equal(t, c.upstream.got("/refund", 2)[1].Body, "{\"amount\":1234567890123456789,\"api_key\":\"planted\",\"note\":\"a\u202eb\"}")
		c.decide(approval, "deny").is(409)
		c.get("/api/v1/approvals").has("items.#", "0")
		c.outcome(paused).has("stages.*.name", "admit rules approval decision rules record execute shape")
	})
}

func TestDenialExpiryAndFailureReachTheModel(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, gated)
		c.decide(c.call("send", `{"id":"1"}`).asks("user"), "deny").
			failed("APPROVAL_DENIED").has("content", "User has denied to execute this tool.")
		c.decide(c.call("refund", `{"amount":50.01}`).asks("staff"), "deny", `"reason":"Out of policy"`).
			failed("APPROVAL_DENIED").says("Out of policy")
		late := c.call("hurry", `{"id":"1"}`)
		c.outcome(late).failed("APPROVAL_EXPIRED")
		c.decide(late.text("approval.id"), "approve").is(409).says("expired")
		c.call("refund", `{"amount":2e19}`).failed("POLICY_DENIED").has("approval", "")
		c.upstream.got("/", 0)
		c.decide(c.call("broken", `{}`).asks("user"), "approve").failed("UPSTREAM_ERROR")
	})
}

func TestWhoMayDecide(t *testing.T) {
	c := quick(t, gated)
	backend, stranger, staff := c.newKey(`"scopes":["call"]`), c.newKey(`"scopes":["call"]`), c.newKey(`"scopes":["approve"]`)
	customer, neighbour := c.newKey(`"user":{"id":"u"}`), c.newKey(`"user":{"id":"v"}`)

	first := backend.call("both", `{}`, user("u")).asks("user")
	stranger.get("/api/v1/approvals").has("items.#", "0")
	stranger.decide(first, "approve").is(403)
	neighbour.decide(first, "approve").is(404)
	second := backend.decide(first, "approve").asks("staff")
	backend.decide(second, "approve").is(403)
	customer.decide(second, "approve").is(403).says("never the end user's")
	c.upstream.got("/", 0)
	staff.decide(second, "approve").succeeded()
	customer.decide(backend.call("send", `{"id":"1"}`, user("u")).asks("user"), "approve").succeeded()
	c.post("/api/v1/keys", `{"name":"k","scopes":["approve"],"user":{"id":"u"}}`).is(422)
}

func TestAlwaysAllow(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, gated)
		always := func(tool, arguments string) reply {
			return c.decide(c.call(tool, arguments, user("u")).asks("user"), "approve", `"remember":true`)
		}
		always("send", `{"id":"1"}`).succeeded()
		c.call("send", `{"id":"2"}`, user("u")).succeeded().says("user approval remembered")
		c.call("send", `{"id":"3"}`, user("v")).asks("user")
		c.delete("/api/v1/remembered_approvals/" + c.get("/api/v1/remembered_approvals?user=u").
			has("items.*.tool", "send").text("items.0.id")).is(204)

		always("send", `{"id":"4"}`).succeeded()
		c.apply(strings.Replace(gated, "/send/", "/sent/", 1)).is(200)
		c.get("/api/v1/remembered_approvals").has("items.#", "0")
		c.call("send", `{"id":"5"}`, user("u")).asks("user")

		always("erase", `{}`).succeeded()
		c.call("erase", `{}`, user("u")).asks("user")
		c.decide(always("both", `{}`).asks("staff"), "approve", `"remember":true`).succeeded()
		c.call("both", `{}`, user("u")).asks("staff")
	})
}

func TestSkipApproval(t *testing.T) {
	c := quick(t, gated)
	const skip, talk = `"skip_approval":true`, `"conversation":"eval"`
	plain, tester := c.newKey(`"scopes":["call"]`), c.newKey(`"scopes":["call","skip_approval"]`)
	plain.call("send", `{"id":"1"}`, skip).is(403)
	tester.call("send", `{"id":"1"}`, skip).succeeded().says("user approval skipped")
	tester.call("both", `{}`, skip).asks("staff")
	c.call("both", `{}`, skip).succeeded().says("staff approval skipped")
	c.call("refund", `{"amount":2e19}`, skip).failed("POLICY_DENIED")

	tester.post("/api/v1/agents/a/conversations", members(skip, []string{talk, user("u")})).is(204)
	tester.call("send", `{"id":"1"}`, talk, user("u")).succeeded().says("for the conversation")
	tester.call("send", `{"id":"1"}`, talk, user("v")).asks("user")
	plain.call("send", `{"id":"1"}`, talk, user("u")).asks("user")
}

func TestAToolThatChangedMeanwhileDoesNotRun(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, gated)
		for _, meanwhile := range []struct {
			change func()
			code   string
		}{
			{func() { c.apply(strings.Replace(gated, "/send/", "/sent/", 1)) }, "TOOL_CHANGED"},
			{func() { c.put("/api/v1/agents/a", `{"tools":[{"name":"send","inputs":{"id":"2"}}]}`) }, "TOOL_CHANGED"},
			{func() { c.put("/api/v1/agents/a", `{"tools":[{"name":"send","enabled":false}]}`) }, "TOOL_WITHHELD"},
			{func() { c.delete("/api/v1/tools/send") }, "TOOL_NOT_FOUND"},
			{func() { c.delete("/api/v1/tools/send"); c.apply(gated) }, "TOOL_NOT_FOUND"},
			{func() { c.delete("/api/v1/agents/a") }, "TOOL_NOT_FOUND"},
			{func() {
				c.put("/api/v1/agents/a", `{"tools":[{"name":"send","controls":{"rules":[{"when":"true","then":"deny"}]}}]}`)
			}, "POLICY_DENIED"},
		} {
			c.apply(gated).is(200)
			approval := c.call("send", `{"id":"1"}`).asks("user")
			meanwhile.change()
			c.decide(approval, "approve").failed(meanwhile.code)
		}
		c.upstream.got("/", 0)
	})
}

func TestASignedWebhookTellsOfApprovalsAndIsRetried(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		const secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSx"
		c := start(t, db, gated+`webhooks: [{name: ops, url: "${API}/hook", secret: `+secret+`}]`)
		var attempts atomic.Int32
		c.upstream.HandleFunc("/hook", func(w http.ResponseWriter, _ *http.Request) {
			if attempts.Add(1) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		approval := c.call("refund", `{"amount":60}`).asks("staff")
		c.upstream.await("/hook", 2)
		c.decide(approval, "approve").succeeded()
		hooks := c.upstream.await("/hook", 3)
		equal(t, hooks[0].Header.Get("Webhook-Id"), hooks[1].Header.Get("Webhook-Id"))
		reply{t: t, body: hooks[1].Body}.has("type", "approval.opened").has("data.id", approval)
		reply{t: t, body: hooks[2].Body}.has("type", "call.finished").has("data.status", "succeeded")
		verifier, _ := standardwebhooks.NewWebhook(secret)
		for _, hook := range hooks {
			if err := verifier.Verify([]byte(hook.Body), hook.Header); err != nil {
				t.Error(err)
			}
		}
	})
}

// Calls are made, approved, denied, left to expire and cut off by restarts in any order.
func TestNoOrderOfEventsSendsAWriteTwice(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, gated)
		// Some writes are still unanswered when the server dies.
		c.upstream.HandleFunc("/send/{id}", func(_ http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.PathValue("id"), "slow") {
				<-r.Context().Done()
			}
		})
		type made struct {
			call    reply
			path    string
			decided string
		}
		var calls []*made
		moves := rapid.SliceOfN(rapid.SampledFrom([]string{
			"send", "send", "slow", "hurry", "approve", "approve", "approve", "deny", "restart",
		}), 25, 25)
		for seed := range 6 {
			for i, move := range moves.Example(seed) {
				switch id := fmt.Sprintf("%d.%d-%s", seed, i, move); {
				case move == "restart":
					c.restart()
				case move != "approve" && move != "deny":
					name := strings.Replace(move, "slow", "send", 1)
					calls = append(calls, &made{call: c.call(name, `{"id":"`+id+`"}`), path: "/" + name + "/" + id})
				case len(calls) > 0:
					target := calls[rapid.IntRange(max(0, len(calls)-4), len(calls)-1).Example(seed*100+i)]
					answer := c.post("/api/v1/approvals/"+target.call.text("approval.id")+"/decision?wait=0s", `{"decision":"`+move+`"}`)
					if answer.status == 200 && target.decided == "" {
						target.decided = move
					}
					equal(t, answer.status == 200, target.decided == move)
				}
			}
		}
		for _, m := range calls {
			if m.decided == "approve" && strings.HasSuffix(m.path, "slow") {
				eventually(t, "the write to leave", func() bool {
					return len(c.upstream.to(m.path)) > 0 || c.get("/api/v1/calls/"+m.call.text("id")).status == 200
				})
			}
		}
		c.restart()
		seen := map[string]bool{}
		for _, m := range calls {
			if m.decided == "" && !strings.Contains(m.path, "hurry") {
				c.get("/api/v1/calls/" + m.call.text("id")).asks("user")
				c.upstream.got(m.path, 0)
				continue
			}
			code := c.outcome(m.call).text("error.code")
			sent := len(c.upstream.to(m.path))
			seen[code] = true
			if allowed := map[string][2]int{"": {1, 1}, "OUTCOME_UNKNOWN": {0, 1}}[code]; sent < allowed[0] ||
				sent > allowed[1] || sent > 0 && m.decided != "approve" {
				t.Errorf("%s ended with %q after %q, and was sent %d times", m.path, code, m.decided, sent)
			}
		}
		equal(t, len(seen), 4) // success, denial, expiry and an unknown outcome all occurred
	})
}

func TestApprovalCoversOnlyTheReasonsShown(t *testing.T) {
	c := quick(t, `
tools:
  - name: pay
    http: {method: POST, url: "${API}/pay"}
    input_schema: {type: object, properties: {amount: {type: number}}}
    controls:
      rules: [{when: args.amount > 50, then: staff_approval, reason: Large}]
      limits: [{per: user, sum: args.amount, max: 100, window: 1h, then: staff_approval}]
agents: [{name: a, tools: [pay]}]`)
	first, second := c.call("pay", `{"amount":60}`), c.call("pay", `{"amount":70}`).has("approval.why.*", "Large")
	c.decide(first.asks("staff"), "approve").succeeded()
	again := c.decide(second.asks("staff"), "approve").says("Over the limit of 100").asks("staff")
	c.upstream.got("/pay", 1)
	c.decide(again, "approve").succeeded()
	c.upstream.got("/pay", 2)
	c.newKey(`"agent":"a"`).get("/api/v1/remembered_approvals").is(403)
}
