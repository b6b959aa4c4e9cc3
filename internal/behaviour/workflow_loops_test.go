package behaviour_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const ordering = `
tools:
  - name: hold
    http: {method: POST, url: "${API}/hold/{sku}"}
    controls: {rules: [{when: args.sku.startsWith("ask"), then: staff_approval}]}
  - name: release
    http: {method: POST, url: "${API}/release/{sku}/{hold}"}
    controls: {rules: [{when: args.sku == "guarded", then: staff_approval}]}
  - {name: open, http: {method: POST, url: "${API}/open"}}
  - {name: close, http: {method: POST, url: "${API}/close"}}
  - {name: mail, http: {method: POST, url: "${API}/mail"}}
  - {name: pay, http: {method: POST, url: "${API}/status/{code}"}, controls: {rules: [{when: args.code == "201", then: staff_approval}]}}
  - {name: order, type: workflow}
workflows:
  - name: order
    input_schema: {type: object, properties: {skus: {type: array}, code: {type: string}}}
    steps:
      - {name: cart, tool: open, undo: {tool: close}}
      - {name: skus, value: "args.skus.filter(s, s != 'none')"}
      - {name: holds, for_each: steps.skus, parallel: 3, tool: hold, inputs: {sku: item}, undo: {tool: release, inputs: {sku: item, hold: result.id}}}
      - {name: enough, require: size(steps.holds) > 0, reason: Nothing could be held}
      - {name: told, tool: mail, when: size(steps.holds) > 1}
      - {name: paid, tool: pay, inputs: {code: args.code}}
    output: steps.holds.map(h, h.id)
agents: [{name: a, tools: [order]}]
`

func (c *crib) holding() *crib {
	c.upstream.HandleFunc("/hold/{sku}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("sku") == "gone" {
			w.WriteHeader(http.StatusConflict)
		}
		_, _ = w.Write([]byte(`{"id":"h_` + r.PathValue("sku") + `"}`))
	})
	return c
}

func (c *crib) order(skus, code string) reply {
	return c.post("/api/v1/agents/a/calls",
		`{"tool":"order","arguments":{"skus":["`+strings.ReplaceAll(skus, " ", `","`)+`"],"code":"`+code+`"}}`)
}

// undone lists the requests that reversed something, in order.
func (c *crib) undone() string {
	var paths []string
	for _, request := range c.upstream.to("/") {
		if strings.HasPrefix(request.URI, "/release") || request.URI == "/close" {
			paths = append(paths, request.URI)
		}
	}
	return strings.Join(paths, " ")
}

func (c *crib) openApprovals(count int) (ids []string) {
	c.t.Helper()
	eventually(c.t, "the approvals", func() bool {
		ids = strings.Fields(c.get("/api/v1/approvals?status=pending").text("items.*.id"))
		return len(ids) == count
	})
	return ids
}

func (c *crib) ended(call reply) (last reply) {
	c.t.Helper()
	eventually(c.t, "the call's end", func() bool {
		last = c.get("/api/v1/calls/" + call.text("id"))
		return last.text("status") == "failed" || last.text("status") == "succeeded"
	})
	return last
}

func TestALoopKeepsItsOrderAndItsWidth(t *testing.T) {
	c := quick(t, ordering)
	var now, most atomic.Int64
	c.upstream.HandleFunc("/hold/{sku}", func(w http.ResponseWriter, r *http.Request) {
		if under := now.Add(1); under > most.Load() {
			most.Store(under)
		}
		c.upstream.await("/hold", 3)
		now.Add(-1)
		_, _ = w.Write([]byte(`{"id":"` + r.PathValue("sku") + `"}`))
	})
	c.order("a b c d e f g", "200").succeeded().has("content", `["a","b","c","d","e","f","g"]`).
		has("steps.*.status", "done done done done done done").has("steps.2.succeeded", "7")
	equal(t, most.Load() <= 3, true)
	equal(t, c.undone(), "")
}

func TestALoopHasSeveralApprovalsOpen(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, ordering).holding()
		call := c.order("ask1 ask2 b ask3 ask4", "200").is(202).has("steps.*.status", "done done waiting")
		first := c.openApprovals(3)
		c.restart()
		c.decide(first[1], "approve")
		for _, approval := range c.openApprovals(3) {
			c.decide(approval, "approve")
		}
		c.ended(call).succeeded().has("content", `["h_ask1","h_ask2","h_b","h_ask3","h_ask4"]`)
		c.upstream.got("/hold", 5)
		c.upstream.got("/open", 1)
	})
}

func TestAFailureUndoesInReverse(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, ordering).holding()
		call := c.order("a b", "402").failed("UPSTREAM_ERROR").has("error.took_effect", "true").
			says("stopped at its step paid", "were undone: cart, holds (2 of 2)", "are not undone: told").
			has("steps.*.status", "undone done undone done done failed")
		equal(t, c.undone(), "/release/b/h_b /release/a/h_a /close")
		steps := c.get("/api/v1/calls?parent=" + call.text("id"))
		steps.has("items.0.tool", "close").has("items.0.step", "cart").has("items.0.undoes", steps.text("items.7.id"))

		c.order("a", "402").failed("UPSTREAM_ERROR").omits("took_effect", "not undone").has("steps.4.status", "skipped")
		c.order("none", "200").failed("POLICY_DENIED").says("step enough: Nothing could be held", "were undone: cart")
	})
}

func TestAFailedElementWithdrawsTheOthersApprovals(t *testing.T) {
	c := quick(t, ordering).holding()
	call := c.order("a ask1 ask2", "200").is(202)
	c.decide(c.openApprovals(2)[0], "deny")
	c.ended(call).failed("APPROVAL_DENIED").says("were undone: cart, holds (1 of 3)")
	c.openApprovals(0)
	equal(t, c.undone(), "/release/a/h_a /close")
}

func TestACancelUndoesThroughThePipelineAndARestart(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, ordering).holding()
		call := c.order("a guarded b", "201").is(202)
		cancel := "/api/v1/calls/" + call.text("id") + "/cancel?wait=0s"
		c.post(cancel, "")
		c.upstream.await("/release", 1)
		undoing := c.openApprovals(1)[0]
		c.post(cancel, "")
		c.restart()
		c.decide(undoing, "approve").succeeded().has("tool", "release")
		c.ended(call).failed("CANCELLED").says("were undone: cart, holds (3 of 3)")
		equal(t, c.undone(), "/release/b/h_b /release/guarded/h_guarded /release/a/h_a /close")
		c.upstream.got("/status", 0)
	})
}

func TestWhatIsUnknownIsNotUndoneByGuess(t *testing.T) {
	c := quick(t, ordering).holding()
	stall := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	c.upstream.HandleFunc("/hold/lost", stall)
	c.upstream.HandleFunc("/release/stuck/h_stuck", stall)
	call := c.post("/api/v1/workflows/order/runs?wait=0s", `{"arguments":{"skus":["a","stuck","lost"],"code":"200"}}`).is(202)
	eventually(t, "two holds", func() bool {
		return c.get("/api/v1/calls?tool=hold&status=succeeded").text("items.*.tool") == "hold hold"
	})
	c.upstream.await("/hold/lost", 1)
	c.restart()
	c.upstream.await("/release/stuck", 1)
	c.restart()
	c.ended(call).failed("OUTCOME_UNKNOWN").has("error.took_effect", "true").
		says("were undone: cart, holds (1 of 3)", "not undone: holds (1 of 3) (undoing ended with OUTCOME_UNKNOWN)",
			"find out what became of these: holds (2 of 3)")
	equal(t, c.undone(), "/release/stuck/h_stuck /release/a/h_a /close")
	c.get("/api/v1/calls?unresolved=true").has("items.*.tool", "release hold")
}

func TestAWorkflowThatRanOutOfTimeNeverGoesForwardAgain(t *testing.T) {
	c := quick(t, `
tools:
  - {name: open, http: {method: POST, url: "${API}/open"}}
  - {name: close, http: {method: POST, url: "${API}/close"}, controls: {approval: staff}}
  - {name: slow, http: {url: "${API}/stall"}}
  - {name: w, type: workflow, controls: {timeout: 500ms}}
workflows: [{name: w, steps: [{name: one, tool: open, undo: {tool: close}}, {name: two, tool: slow}, {name: three, tool: open}]}]`)
	call := c.post("/api/v1/workflows/w/runs", `{}`).is(202)
	c.restart()
	c.decide(call.asks("staff"), "approve")
	c.ended(call).failed("TIMEOUT").says("were undone: one")
	c.upstream.got("/open", 1)
	c.upstream.got("/stall", 1)
}

func TestLoopsRequirementsAndUndoAreCheckedAtSave(t *testing.T) {
	c := quick(t, ordering)
	for step, cause := range map[string]string{
		`tool: open, parallel: 2`:                                            "beside a for_each",
		`tool: open, for_each: "[1]", parallel: 51`:                          "must be 1 to 50",
		`require: "'text'"`:                                                  "must give true or false",
		`require: "true", tool: open`:                                        "a step of its own",
		`require: steps.later`:                                               "no earlier step",
		`tool: open, reason: why`:                                            "belongs to a step with a require",
		`value: "1", undo: {tool: close}`:                                    "belongs to a step that calls a tool",
		`tool: open, undo: {tool: gone}`:                                     `no tool named "gone"`,
		`tool: open, undo: {tool: release, inputs: {sku: result.id}}`:        "also needs hold",
		`tool: open, undo: {tool: release, inputs: {sku: item, hold: item}}`: "item is known only",
		`tool: open, undo: {tool: order}`:                                    "cycle",
	} {
		c.apply(`workflows: [{name: order, steps: [{name: s, ` + step + `}]}]`).is(422).says(cause)
	}
	c.delete("/api/v1/tools/release").is(409)
}
