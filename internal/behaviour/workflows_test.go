package behaviour_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const returns = `
tools:
  - {name: order, http: {url: "${API}/order/{id}"}, output: {max_characters: 200}}
  - {name: label, http: {method: POST, url: "${API}/label/{{auth.user_id}}/{id}"}}
  - name: refund
    http: {method: POST, url: "${API}/refund/{id}"}
    input_schema: {type: object, properties: {amount: {type: number}, note: {type: string}}, required: [amount]}
    controls: {rules: [{when: args.amount > 50, then: staff_approval}]}
  - {name: send_back, type: workflow}
  - {name: wrapped, workflow: {name: outer}}
workflows:
  - name: send_back
    description: Returns an order.
    input_schema: {type: object, properties: {id: {type: string}, note: {type: string}}, required: [id]}
    steps:
      - {name: order, tool: order, inputs: {id: args.id}}
      - {name: label, tool: label, when: steps.order.shipped, inputs: {id: args.id}}
      - {name: refund, tool: refund, inputs: {id: args.id, amount: steps.order.total, note: args.?note}}
    output: '{"refunded": steps.order.total, "labelled": has(steps.label), "serial": steps.order.serial}'
  - name: outer
    input_schema: {type: object, properties: {id: {type: string}}}
    steps: [{name: inner, tool: send_back, inputs: {id: args.id}}]
`

func (c *crib) stockOrders() {
	// The padding makes the result longer than the model would get whole.
	padding := `"a":"` + strings.Repeat("x", 500) + `",`
	c.upstream.answer("/order/big", 200, `{`+padding+`"shipped":true,"total":80.10,"serial":1234567890123456789}`)
	c.upstream.answer("/order/small", 200, `{"shipped":false,"total":5,"serial":1}`)
	c.upstream.answer("/order/odd", 200, `{"shipped":true}`)
}

const refundedBig = `{"labelled":true,"refunded":80.1,"serial":1234567890123456789}`

func TestWorkflowPausesAndRepeatsNoStep(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, returns+"agents: [{name: a, tools: [send_back, wrapped]}]")
		c.stockOrders()
		for i, name := range []string{"send_back", "wrapped"} {
			call := c.call(name, `{"id":"big"}`, user("ann")).is(202).has("approval.tool", "refund").says("paused at")
			approval := call.asks("staff")
			c.restart()
			c.newKey(`"user":{"id":"ann"}`).decide(approval, "approve").is(403)
			c.decide(approval, "approve").succeeded()
			c.outcome(call).succeeded().has("content", refundedBig).has("attempts", "1")
			c.upstream.got("/order", i+1)
			c.upstream.got("/label/ann/big", i+1)
			equal(t, c.upstream.got("/refund", i+1)[i].Body, `{"amount":80.1}`)
			c.get("/api/v1/calls?parent="+call.text("id")).has("items.*.step", []string{"refund label order", "inner"}[i]).has("items.0.user", "ann")
		}
	})
}

func TestWorkflowSurvivesACrashInsideAStep(t *testing.T) {
	c := quick(t, `
tools:
  - {name: first, http: {method: POST, url: "${API}/first"}}
  - {name: stuck, http: {method: POST, url: "${API}/stall"}}
workflows: [{name: w, steps: [{name: one, tool: first}, {name: two, tool: stuck}, {name: three, tool: first}]}]`)
	call := c.post("/api/v1/workflows/w/runs?wait=0s", `{}`).is(202)
	c.upstream.await("/stall", 1)
	c.restart()
	c.outcome(call).failed("OUTCOME_UNKNOWN").says("stopped at its step two", "are not undone: one")
	c.upstream.got("/first", 1)
	c.upstream.got("/stall", 1)
}

func TestWorkflowOutcomes(t *testing.T) {
	c := quick(t, returns+"agents: [{name: a, tools: [send_back]}]")
	c.stockOrders()
	run := func(arguments string) reply {
		return c.post("/api/v1/workflows/send_back/runs", `{"arguments":`+arguments+`,`+user("ann")+`}`)
	}
	run(`{"id":"small","note":"dented"}`).succeeded().has("content", `{"labelled":false,"refunded":5,"serial":1}`)
	equal(t, c.upstream.got("/refund", 1)[0].Body, `{"amount":5,"note":"dented"}`)
	run(`{}`).failed("INVALID_ARGUMENTS")
	run(`{"id":"odd"}`).failed("INVALID_ARGUMENTS").says("step refund", "input amount", "not undone: order, label")
	c.call("send_back", `{"id":"big"}`).failed("TOOL_WITHHELD").says("step label", "auth.user_id")
	c.post("/api/v1/workflows/nothing/runs", `{}`).is(404)
	c.newKey(`"agent":"a"`).post("/api/v1/workflows/send_back/runs", `{}`).is(403)

	denied := run(`{"id":"big"}`)
	c.decide(denied.asks("staff"), "deny", `"reason":"Too late"`)
	c.outcome(denied).failed("APPROVAL_DENIED").says("Too late", "not undone: order, label")
	c.upstream.got("/refund", 1)

	changed := run(`{"id":"big"}`)
	c.apply(strings.Replace(returns, "Returns an order.", "Takes an order back.", 1)).is(200)
	c.decide(changed.asks("staff"), "approve")
	c.outcome(changed).succeeded()
}

func TestWorkflowIsCheckedAtSave(t *testing.T) {
	c := quick(t, returns)
	safety := func(want string) {
		t.Helper()
		c.get("/api/v1/tool_summaries").has("items.4.name", "wrapped").has("items.4.safety", want)
	}
	safety("write_safe")
	c.apply(`tools: [{name: label, safety: destructive, http: {method: POST, url: "${API}/label/{id}"}}]`).is(200)
	safety("destructive")
	for steps, cause := range map[string]string{
		`[{name: s, tool: order, inputs: {id: steps.later.id}}]`: `no earlier step is named "later"`,
		`[{name: s, tool: order, inputs: {id: args.di}}]`:        `no property "di"`,
		`[{name: s, tool: order}]`:                               "also needs id",
		`[{name: s, tool: gone}]`:                                `no tool named "gone"`,
		`[{name: s, prompt: Decide.}]`:                           "steps[0].model",
	} {
		c.apply(`workflows: [{name: send_back, input_schema: {type: object, properties: {id: {type: string}}}, steps: ` + steps + `}]`).
			is(422).says(cause)
	}
	c.apply(`workflows: [{name: outer, steps: [{name: s, tool: wrapped}]}]`).is(422).says("cycle")
	c.delete("/api/v1/tools/order").is(409).says("send_back")
}

const triage = desk + `
  - {name: triage, type: workflow}
workflows:
  - name: triage
    input_schema: {type: object, properties: {id: {type: string}}}
    steps:
      - {name: open, tool: ticket, inputs: {id: args.id}}
      - name: judge
        prompt: Judge the case.
        model: {provider: p, name: m}
        inputs: {order: args.id}
        toolbox: {tools: [refund]}
      - {name: close, tool: read, when: steps.judge.done, inputs: {id: '"closed"'}}
    output: steps.judge
`

// startTriage has an agent call a workflow whose model step asks for a refund.
func startTriage(t *testing.T, db storetest.Database) (c *chat, run reply, approval string) {
	c = startChat(t, db, model.Compatible, triage, "tools: [triage]")
	c.play(func(r modeltest.Request) modeltest.Reply {
		switch judging := strings.HasPrefix(r.System, "Judge"); {
		case len(r.Messages) > 1 && judging:
			return says(`{"done": true}`)
		case len(r.Messages) > 1:
			return says(transcript(r))
		case judging:
			equal(t, transcript(r), `{"order":"7"}`)
			equal(t, r.Tools[0].Name+" "+fmt.Sprint(len(r.Tools)), "refund 2")
			return uses("refund 7")
		}
		return uses("triage 7")
	})
	run = c.say("Help", user("ann")).is(202)
	return c, run, run.has("calls.0.tool", "triage").has("calls.0.approval.tool", "refund").text("calls.0.approval.id")
}

func TestModelStepPausesTheWorkflowAndTheTurn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c, run, approval := startTriage(t, db)
		c.restart()
		c.decide(approval, "approve").succeeded()
		c.end(run).succeeded().says(`→{"done":true}`)
		for _, path := range []string{"/ticket/7", "/refund/7", "/read/closed"} {
			c.upstream.got(path, 1)
		}
		equal(t, len(c.model.Requests()), 4)
		c.get("/api/v1/runs?parent="+run.text("calls.0.id")).has("items.*.step", "judge")
		c.get("/api/v1/conversations").has("items.#", "1")
	})
}

func TestCancellingATurnStopsItsWorkflow(t *testing.T) {
	t.Parallel()
	c, run, approval := startTriage(t, storetest.SQLite(t))
	c.post("/api/v1/runs/"+run.text("id")+"/cancel", "").is(200)
	c.decide(approval, "approve").is(409)
	c.get("/api/v1/calls/" + run.text("calls.0.id") + "?wait=20s").failed("CANCELLED")
	c.upstream.got("/re", 0)
}
