package behaviour_test

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// A control is some lines of this file, and what must then become of each call of pay.
const everyRoute = `
groups: [{name: finance}]
tools:
  - {name: pay, http: {method: POST, url: "${API}/pay/{id}"}, input_schema: {type: object, properties: {to: {type: string}}}, controls: {TOOL}}
  - {name: outer, type: workflow}
  - {name: inner, type: workflow}
  - {name: thinker, type: workflow}
workflows:
  - {name: outer, ` + byID + `, steps: [{name: s, tool: inner, inputs: {id: args.id}}]}
  - {name: inner, ` + byID + `, steps: [{name: s, tool: pay, inputs: {id: args.id, to: '"the step"'}}]}
  - {name: thinker, ` + byID +
	`, steps: [{name: s, prompt: Pay., model: {provider: p, name: m}, inputs: {id: args.id}, toolbox: {tools: [pay]}}]}
apps: [{name: shop, agent: a, public_key: pk_test, secret: ` + appSecret + `}]`

var everyControl = []struct{ name, tool, entry, agent, want string }{
	{name: "nothing", want: "succeeded"},
	{name: "the tool's rule", tool: `rules: [{when: "true", then: deny}]`, want: "POLICY_DENIED"},
	{name: "the tool's approval", tool: `approval: staff`, want: "pending"},
	{name: "the tool's limit", tool: `limits: [{per: user, sum: "2", max: 1, window: 1h}]`, want: "RATE_LIMITED"},
	{name: "the entry's rule", entry: `controls: {rules: [{when: "true", then: deny}]}`, want: "POLICY_DENIED"},
	{name: "the entry's approval", entry: `controls: {approval: staff}`, want: "pending"},
	{name: "the entry's limit", entry: `controls: {limits: [{per: agent, sum: "2", max: 1, window: 1h}]}`, want: "RATE_LIMITED"},
	{name: "the entry's approvers", entry: `controls: {approval: staff, approvers: {group: finance, count: 2}}`, want: "pending"},
	{name: "the entry's condition", entry: `when: "'finance' in auth.groups"`, want: "TOOL_WITHHELD"},
	{name: "the switch", entry: `enabled: false`, want: "TOOL_WITHHELD"},
	{name: "a bound input", entry: `inputs: {to: "user {{auth.user_id}}"}`, want: "succeeded"},
	{name: "a missing claim", entry: `inputs: {to: "{{auth.account}}"}`, want: "TOOL_WITHHELD"},
	{name: "the agent's rule", agent: `rules: [{when: "tool == 'pay'", then: staff_approval}]`, want: "pending"},
	{name: "the budget", tool: `cost: 2`, agent: `budgets: [{per: agent, max: 1, window: 1h}]`, want: "BUDGET_EXCEEDED"},
}

func TestEveryControlHoldsOnEveryRouteWithEveryKey(t *testing.T) {
	t.Parallel()
	for _, control := range everyControl {
		t.Run(control.name, func(t *testing.T) {
			t.Parallel()
			c := startChat(t, storetest.SQLite(t), model.Compatible, strings.Replace(everyRoute, "TOOL", control.tool, 1),
				"tools: [outer, thinker, {name: pay, "+control.entry+"}], "+control.agent)
			c.play(func(r modeltest.Request) modeltest.Reply {
				if last := r.Messages[len(r.Messages)-1]; len(last.Results()) == 0 {
					return uses("pay " + regexp.MustCompile(`n[0-9]+`).FindString(last.Text()))
				}
				return says("Done.")
			})
			made := 0
			try := func(route string, send func(id string)) {
				made++
				id := fmt.Sprint("n", made)
				send(id)
				var last reply
				eventually(t, route+" to reach pay", func() bool {
					last = c.get("/api/v1/calls?tool=pay&limit=1")
					return last.text("items.0.arguments.id") == id && last.text("items.0.status") != "running"
				})
				sent := c.upstream.to("/pay/" + id)
				if got := cmp.Or(last.text("items.0.error.code"), last.text("items.0.status")); got != control.want ||
					len(sent) > 0 != (got == "succeeded") {
					t.Fatalf("%s: %s after %d requests, want %s: %s", route, got, len(sent), control.want, last.body)
				}
				if strings.Contains(control.entry, "approvers") {
					last.has("items.0.approval.approvers.group", "finance")
				}
				if control.name == "a bound input" {
					equal(t, sent[0].Body, `{"to":"user u"}`)
				}
			}
			keys := map[string]*crib{
				"admin": c.crib, "call": c.newKey(`"scopes":["call"]`), "agent": c.newKey(`"agent":"a"`), "user": c.newKey(`"user":{"id":"u"}`),
			}
			for kind, key := range keys {
				args, mcp := func(id string) string { return `{"id":"` + id + `"}` }, key.with("Toolcrib-User", "u")
				for route, send := range map[string]func(id string){
					"REST": func(id string) { key.call("pay", args(id), user("u")) },
					"a batch": func(id string) {
						key.post("/api/v1/agents/a/calls/batch", `{`+user("u")+`,"calls":[{"tool":"pay","arguments":`+args(id)+`}]}`)
					},
					"MCP": func(id string) { mcp.rpc("tools/call", `{"name":"pay","arguments":`+args(id)+`}`) },
					"MCP's dispatcher": func(id string) {
						mcp.rpc("tools/call", `{"name":"toolcrib_call_write","arguments":{"tool":"pay","arguments":`+args(id)+`}}`)
					},
					"a turn":          func(id string) { key.post("/api/v1/agents/a/runs", `{"message":"`+id+`",`+user("u")+`}`) },
					"a step at depth": func(id string) { key.call("outer", args(id), user("u")) },
					"a model step":    func(id string) { key.call("thinker", args(id), user("u")) },
				} {
					try(route+" with the "+kind+" key", send)
				}
				direct := func(id string) reply {
					return key.post("/api/v1/workflows/outer/runs", `{"arguments":`+args(id)+`,`+user("u")+`}`)
				}
				if kind == "agent" || kind == "user" {
					direct("refused").is(403)
				} else if control.entry+control.agent == "" {
					try("a direct run with the "+kind+" key", func(id string) { direct(id) })
				}
			}
			try("the widget", func(id string) { c.signedIn(jwt.MapClaims{"sub": "u"}).write(id).is(200) })
		})
	}
}

func TestADirectRunPassesTheControlsOfEachOfTheWorkflowsTools(t *testing.T) {
	c := quick(t, `
tools:
  - {name: pay, http: {method: POST, url: "${API}/pay"}}
  - {name: flow, type: workflow, controls: {approval: staff, limits: [{per: organisation, max: 1, window: 1h}]}}
  - {name: same, workflow: {name: flow}, controls: {rules: [{when: "args.id == 'no'", then: deny}]}, output: {fields: [method]}}
workflows: [{name: flow, `+byID+`, steps: [{name: s, tool: pay}]}]
agents: [{name: a, tools: [flow]}]`)
	run := func(id string) reply { return c.post("/api/v1/workflows/flow/runs", `{"arguments":{"id":"`+id+`"}}`) }
	run("no").failed("POLICY_DENIED")
	approval := run("1").asks("staff")
	c.upstream.got("/pay", 0)
	c.decide(approval, "approve").succeeded().has("content", `{"method":"POST"}`)
	c.call("flow", `{"id":"2"}`).failed("RATE_LIMITED")
}

const threeSteps = `
tools:
  - {name: pay, http: {method: POST, url: "${API}/pay/{id}"}}
  - {name: slow, http: {method: POST, url: "${API}/slow"}}
  - {name: refund, http: {method: POST, url: "${API}/refund"}, controls: {approval: staff}}
  - {name: flow, type: workflow}
  - {name: waits, type: workflow}
workflows:
  - {name: flow, steps: [{name: first, tool: slow}, {name: then, tool: pay, inputs: {id: '"1"'}}]}
  - {name: waits, steps: [{name: first, tool: refund}, {name: then, tool: pay, inputs: {id: '"2"'}}]}
agents: [{name: a, tools: [flow, waits, refund, pay]}]`

// held answers /slow only once it is let go.
func (c *crib) held() (letGo func()) {
	gate := make(chan struct{})
	c.upstream.HandleFunc("/slow", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-gate:
		case <-r.Context().Done():
		}
	})
	return sync.OnceFunc(func() { close(gate) })
}

func TestNoStepStartsAfterARevocationOrACancel(t *testing.T) {
	for name, stop := range map[string]func(c *crib, call string){
		"revoked":   func(c *crib, _ string) { c.delete("/api/v1/keys/" + c.get("/api/v1/keys").text("items.0.id")).is(204) },
		"cancelled": func(c *crib, call string) { c.post("/api/v1/calls/"+call+"/cancel?wait=0s", "").is(202) },
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db storetest.Database) {
				c := start(t, db, threeSteps)
				letGo := c.held()
				call := c.newKey(`"scopes":["call"]`).post("/api/v1/agents/a/calls?wait=0s", `{"tool":"flow"}`).is(202)
				c.upstream.await("/slow", 1)
				stop(c, call.text("id"))
				letGo()
				c.outcome(call).failed("CANCELLED").has("error.took_effect", "true")
				c.upstream.got("/pay", 0)
			})
		})
	}
}

func TestAWaitingCallCanBeCancelled(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, threeSteps)
		for _, name := range []string{"refund", "waits"} {
			call := c.call(name, `{}`)
			path := "/api/v1/calls/" + call.text("id") + "/cancel"
			c.newKey(`"scopes":["call"]`).post(path, "").is(404)
			c.post(path, "").failed("CANCELLED").has("error.took_effect", "")
			c.post(path, "").failed("CANCELLED")
			c.decide(call.asks("staff"), "approve").is(409)
		}
		c.upstream.got("/", 0)
		c.post("/api/v1/calls/"+c.call("pay", `{"id":"1"}`).text("id")+"/cancel", "").is(409)
	})
}

func TestAllOfAWorkflowsStepsAreCapped(t *testing.T) {
	slow(t)
	workflow := func(name, calls string) string {
		var steps []string
		for i := range 40 {
			steps = append(steps, fmt.Sprintf("{name: s%d, tool: %s}", i, calls))
		}
		return "{name: " + name + ", steps: [" + strings.Join(steps, ",") + "]}"
	}
	c := quick(t, `tools: [{name: read, http: {url: "${API}/read"}}]`)
	c.apply("tools: [{name: inner, type: workflow}]\nworkflows: [" + workflow("inner", "read") + "," + workflow("outer", "inner") + "]").
		is(422).says("limit of 1000")
	c.apply(`workflows: [{name: loop, steps: [{name: a, for_each: lists.range(600), tool: read}, {name: b, for_each: lists.range(600), tool: read}]}]`).is(200)
	c.post("/api/v1/workflows/loop/runs?wait=5m", `{}`).failed("STEP_LIMIT")
	c.upstream.got("/read", 1000)
}

func TestARunFinishesOnTheVersionThatItBeganWith(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, threeSteps)
		call := c.call("waits", `{}`)
		c.put("/api/v1/workflows/waits",
			`{"name":"renamed","description":"New.","steps":[{"name":"other","tool":"pay","inputs":{"id":"'new'"}}]}`).is(200)
		c.rename("tools", "pay", "send")
		c.restart()
		c.decide(call.asks("staff"), "approve").succeeded()
		c.outcome(call).succeeded()
		equal(t, c.upstream.got("/pay", 1)[0].URI, "/pay/2")
	})
}

func TestAWorkflowThatPaidAndFailedIsNotRepeatedInTheTurn(t *testing.T) {
	t.Parallel()
	c := startChat(t, storetest.SQLite(t), model.Compatible, `
tools: [{name: pay, http: {method: POST, url: "${API}/pay"}}, {name: broken, http: {url: "${API}/status/404"}}, {name: flow, type: workflow}]
workflows: [{name: flow, `+byID+`, steps: [{name: first, tool: pay}, {name: then, tool: broken}]}]`, "tools: [flow]")
	c.replies(uses("flow 1"), uses("flow 1"), says("It went wrong."))
	c.say("Pay.").succeeded().has("calls.*.error.code", "UPSTREAM_ERROR REPEATED_CALL  UPSTREAM_ERROR").says("taken effect")
	c.upstream.got("/pay", 1)
}

func TestEqualMCPWritesThatAreAllOpenAreAllMade(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, `{tools: [{name: slow, http: {method: POST, url: "${API}/slow"}}], agents: [{name: a, tools: [slow]}]}`)
		letGo, servers := c.held(), []*crib{c, c, c}
		if db.Postgres != "" {
			servers[1] = c.replica()
		}
		together(4, func(i int) string {
			if i < 3 {
				c.upstream.await("/slow", i)
				return servers[i].rpc("tools/call", `{"name":"slow"}`).omits("isError").body
			}
			defer letGo()
			return fmt.Sprint(len(c.upstream.await("/slow", 3)))
		})
	})
}

func TestErrorWhenReadsText(t *testing.T) {
	c := quick(t, `
tools: [{name: pay, http: {method: POST, url: "${API}/pay"}, output: {error_when: 'result.startsWith("ERROR")'}}]
agents: [{name: a, tools: [pay]}]`)
	c.upstream.answer("/pay", 200, "ERROR: no funds")
	c.call("pay", `{}`).failed("UPSTREAM_ERROR").says("no funds")
}

func TestAHintRaisesASafetyLevelThatNobodyChose(t *testing.T) {
	const pinned = `{server: s, pinned: {input_schema: {type: object}, annotations: %s}}`
	c := quick(t, fmt.Sprintf(`
mcp_servers: [{name: s, url: "${API}/status/503"}]
tools:
  - {name: wipe, mcp: `+pinned+`}
  - {name: look, mcp: `+pinned+`}
  - {name: chosen, safety: write_safe, mcp: `+pinned+`}
  - {name: post, http: {method: POST, url: "${API}/post"}}
agents: [{name: a, tools: [wipe, look, chosen, post]}]`, "{destructiveHint: true}", "{readOnlyHint: true}", "{destructiveHint: true}"))
	c.get("/api/v1/tools").has("items.*.safety", "write_safe write_safe write_safe destructive")
	c.call("wipe", `{}`).asks("user")
	c.rpc("tools/list", `{}`).has("result.tools.*.annotations.destructiveHint", "true true false true false false")

	pin := func(name, hints string) reply {
		return c.put("/api/v1/tools/"+name, `{"mcp":{"server":"s","pinned":{"input_schema":{"type":"object"},"annotations":`+hints+`}}}`).is(200)
	}
	pin("look", `{"destructiveHint":true}`).has("safety", "destructive")
	pin("wipe", `{"destructiveHint":false}`).has("safety", "destructive")
	c.put("/api/v1/tools/wipe", strings.Replace(c.get("/api/v1/tools/wipe").body, `"destructive"`, `"write_safe"`, 1)).
		has("safety", "write_safe")
}
