package behaviour_test

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

func (c *crib) rename(kind, from, to string) reply {
	c.t.Helper()
	path := "/api/v1/" + kind + "/" + from
	return c.put(path, strings.Replace(c.get(path).is(200).body, `"name":"`+from+`"`, `"name":"`+to+`"`, 1))
}

func TestEverythingFollowsAnAgentsRename(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startChat(t, db, model.Compatible, desk+`
  - {name: guarded, http: {url: "${API}/guarded"}, controls: {rules: [{when: "agent == 'a'", then: deny}]}}`,
			"tools: [ticket, refund, guarded]")
		key := c.newKey(`"agent":"a"`)
		c.replies(says("Noted."))
		c.say("My name is Kettle.", user("u")).succeeded()
		paid := key.with("Idempotency-Key", "k").call("ticket", `{"id":"1"}`).succeeded()
		approval := key.call("refund", `{"id":"1"}`).asks("user")

		c.rename("agents", "a", "b").is(200)
		c.apply(`agents: [{name: a, tools: [ticket, guarded]}]`).is(200)

		key.call("ticket", `{"id":"2"}`).is(403)
		c.call("guarded", `{}`).succeeded()
		c.get("/api/v1/calls?agent=a").has("items.*.tool", "guarded")
		c.get("/api/v1/conversations?agent=a").has("items.#", "0")

		key.post("/api/v1/agents/b/calls", `{"tool":"guarded"}`).failed("POLICY_DENIED")
		key.with("Idempotency-Key", "k").post("/api/v1/agents/b/calls", `{"tool":"ticket","arguments":{"id":"1"}}`).has("id", paid.text("id"))
		c.upstream.got("/ticket", 1)
		key.get("/api/v1/approvals").has("items.*.agent", "b")
		key.decide(approval, "approve").succeeded().has("agent", "b")
		c.post("/api/v1/agents/b/runs", `{"conversation":"c","message":"Who am I?",`+user("u")+`}`).succeeded()
		contains(t, transcript(c.lastRequest()), "Kettle")
		c.get("/api/v1/keys").has("items.0.agent", "b")
		c.get("/api/v1/runs?agent=b").has("items.*.agent", "b b")
		c.get("/api/v1/usage?by=agent").has("items.*.group", "b a")

		c.delete("/api/v1/agents/b").is(204)
		c.get("/api/v1/calls?agent=b").has("items.#", "3")
		c.apply(`agents: [{name: b, tools: [ticket]}]`).is(200)
		key.post("/api/v1/agents/b/calls", `{"tool":"ticket","arguments":{"id":"3"}}`).is(403)
	})
}

func TestAKeyMadeBeforeItsAgentStaysWithTheFirstOfThatName(t *testing.T) {
	c := quick(t, `tools: [{name: read, http: {url: "${API}/read"}}]`)
	key := c.newKey(`"agent":"a"`)
	c.apply(`agents: [{name: a, tools: [read]}]`).is(200)
	c.rename("agents", "a", "b").is(200)
	c.apply(`agents: [{name: a, tools: [read]}]`).is(200)
	key.call("read", `{}`).is(403)
	key.post("/api/v1/agents/b/calls", `{"tool":"read"}`).succeeded()
}

func TestRulesAndWaitingCallsFollowOtherRenames(t *testing.T) {
	c := quick(t, `
connections: [{name: shop, hosts: ["${API}"], auth: {type: bearer, token: the-shops-token}}]
tools:
  - {name: verify, http: {url: "${API}/verify"}}
  - {name: pay, toolbox: money, http: {method: POST, url: "${API}/pay"}, auth: {type: connection, name: shop}}
agents:
  - name: a
    tools: [verify, pay]
    rules:
      - {name: verified, when: "tool == 'pay' && conversation.calls.verify == 0", then: deny}
      - {name: money, when: "tool.toolbox in ['money']", then: staff_approval}
      - {name: tests, when: "tool.name.startsWith('test_')", then: deny}`)
	c.call("verify", `{}`, `"conversation":"c"`).succeeded()
	approval := c.call("pay", `{}`, `"conversation":"c"`).asks("staff")
	c.rename("tools", "verify", "test_verify").is(409).says("startsWith", "change that first")
	for _, names := range [][3]string{
		{"tools", "verify", "check"}, {"tools", "pay", "send"}, {"toolboxes", "money", "cash"}, {"connections", "shop", "store"},
	} {
		c.rename(names[0], names[1], names[2]).is(200)
	}
	c.decide(approval, "approve").succeeded().has("tool", "send")
	c.call("send", `{}`, `"conversation":"c"`).asks("staff")
	c.call("send", `{}`, `"conversation":"other"`).failed("POLICY_DENIED")
	c.get("/api/v1/calls?tool=send").has("items.*.tool", "send send send")
	c.delete("/api/v1/tools/check").is(409)
}

func TestAnAppsRenameKeepsItsOpenEvent(t *testing.T) {
	t.Parallel()
	c := startShop(t, storetest.SQLite(t))
	page := c.anonymous("one")
	c.replies(uses("cart 7"), says("Added."))
	sent := page.write("Add it.")
	event := path.Base(page.offered())
	c.rename("apps", "shop", "store").is(200)
	c.as(appSecret).post("/api/app/server/events/"+event, `{"result":{"count":1}}`).is(200)
	c.trace(sent).succeeded().has("calls.0.content", `{"count":1}`).has("app", "store")
}

func TestAnImportFollowsItsToolboxAndItsConnection(t *testing.T) {
	c := quick(t, "")
	importing := func(paths, more string) {
		spec := `{"openapi":"3.0.0","info":{"title":"pets","version":"1"},"servers":[{"url":"${API}"}],"security":[{"key":[]}],
			"components":{"securitySchemes":{"key":{"type":"http","scheme":"bearer"}}},"paths":{` + paths + `}}`
		c.post("/api/v1/applications/import", `{"spec":`+strconv.Quote(spec)+more+`}`).is(200)
	}
	importing(`"/a":{"get":{"operationId":"first"}}`, `,"auth":{"type":"bearer","token":"the-pets-token"}`)
	c.rename("toolboxes", "pets", "animals").is(200)
	c.rename("connections", "pets", "vet").is(200)
	importing(`"/a":{"get":{"operationId":"first"}},"/b":{"get":{"operationId":"second"}}`, "")
	c.get("/api/v1/tools").has("items.*.toolbox", "animals animals").has("items.*.auth.name", "vet vet")
	c.get("/api/v1/connections").has("items.*.name", "vet")
	c.get("/api/v1/applications").has("items.*.toolbox", "animals")
}

func TestAppsShareUsersOnlyByNamingOnePool(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		const apps = `
apps:
  - {name: first, agent: a, public_key: pk_first, secret: ` + appSecret + `, POOL}
  - {name: second, agent: a, public_key: pk_second, secret: ` + appSecret + `, POOL}`
		c := startChat(t, db, model.Compatible, `
connections: [{name: crm, hosts: ["${API}"], auth: {type: bearer}}]
tools: [{name: mine, http: {url: "${API}/mine/{id}"}, auth: {type: connection, name: crm, end_user: true}}]`+strings.ReplaceAll(apps,
			"POOL", ""), "tools: [mine]")
		visitor, turns := c.signedIn(jwt.MapClaims{"sub": "42"}), 0
		ask := func(app string) reply {
			c.replies(uses("mine 1"), says("Well."))
			turns++
			return c.trace(visitor.post(fmt.Sprintf("/api/app/widget/pk_%s/conversations/c%d/messages", app, turns), `{"message":"Mine?"}`))
		}
		connect := func(app string) {
			link := strings.TrimPrefix(ask(app).text("calls.0.error.connect.url"), c.URL)
			code := codeOn(c.as("").with("Content-Type", "application/x-www-form-urlencoded").post(link, "secret=the-users-token"))
			c.replies(says("Connected."))
			run := c.get("/api/v1/runs").text("items.0.id")
			visitor.post("/api/app/widget/pk_"+app+"/connections/confirm", `{"code":"`+code+`"}`).is(200)
			eventually(t, "the follow-up", func() bool {
				latest := c.get("/api/v1/runs")
				return latest.text("items.0.id") != run && latest.text("items.0.status") == "succeeded"
			})
		}
		connect("first")
		ask("first").has("calls.0.status", "succeeded")
		c.call("mine", `{"id":"1"}`, user("42")).succeeded()
		other := ask("second").has("calls.0.error.code", "CONNECTION_REQUIRED")
		c.newKey(`"user":{"id":"42"}`).get("/api/v1/calls/" + other.text("calls.0.id")).is(404)

		c.apply(strings.ReplaceAll(apps, "POOL", "user_pool: customers")).is(200)
		connect("second")
		ask("first").has("calls.0.status", "succeeded")
		c.call("mine", `{"id":"1"}`, `"user":{"id":"42","user_pool":"customers"}`).succeeded()
		c.delete("/api/v1/users/42?user_pool=customers").is(200).has("erased.grants", "1")
		c.delete("/api/v1/users/42?user_pool=default").is(200).has("erased.grants", "1")
	})
}
