package behaviour_test

import (
	"fmt"
	"io"
	"regexp"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const office = `
groups:
  - {name: finance, members: [Ann@Example.com, fay@example.com, fred@example.com, flo@example.com]}
  - {name: legal, members: [lee@example.com]}
tools:
  - {name: whoami, http: {url: "${API}/me/{{auth.user_id}}/{{auth.email}}"}}
  - {name: ledger, http: {url: "${API}/ledger"}}
  - {name: balance, http: {url: "${API}/balance"}}
  - {name: leave, http: {method: POST, url: "${API}/leave"}, controls: {approval: user, remember_approval: true}}
  - {name: refund, http: {method: POST, url: "${API}/refund"}, controls: {approval: staff}}
  - name: pay
    http: {method: POST, url: "${API}/pay", body: {memo: "{memo}"}}
    controls:
      approvers: {group: finance, count: 2}
      facts: [{name: books, tool: balance}]
      rules:
        - {name: always, when: "facts.books.method == 'GET'", then: staff_approval, reason: Money leaves}
        - {name: abroad, when: "args.memo == 'abroad'", then: staff_approval, approvers: {group: legal}}
agents:
  - {name: a, tools: [whoami, leave, refund, pay, {name: ledger, when: "'finance' in auth.groups"}]}
  - {name: books, access: {groups: [finance]}, tools: [ledger]}
`

// colleague returns the browser of a new member, whose address is the name at example.com.
func (c *crib) colleague(name, role string) *crib {
	c.t.Helper()
	return c.browser(c.join(c.post("/api/v1/invitations", `{"email":"`+name+`@example.com","role":"`+role+`"}`).is(201).text("token"),
		password))
}

func (c *crib) ownToken() *crib {
	c.t.Helper()
	return c.as(c.post("/api/v1/me/tokens", `{"name":"laptop"}`).is(201).text("key"))
}

func (c *crib) accountID() string { return c.get("/api/v1/session").text("account.id") }

// linked returns the approval that an MCP client is given the page of.
func (r reply) linked() string {
	r.t.Helper()
	return regexp.MustCompile(`/approve/(\w+)`).FindStringSubmatch(r.says("/approve/approval_").body)[1]
}

func TestAMemberReachesTheirGroupsAgentsAndTools(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, office)
		ann, bob := c.colleague("ann", "member"), c.colleague("bob", "member")
		ann.get("/api/v1/me").has("agents.*.name", "a books")
		bob.get("/api/v1/me").has("agents.*.name", "a")
		bob.post("/api/v1/me/tokens", `{"name":"x","agent":"books"}`).is(422)
		anns, bobs := ann.ownToken(), bob.ownToken()
		books := func(as *crib) reply { return as.post("/api/v1/agents/books/calls", `{"tool":"ledger"}`) }
		books(anns).succeeded()
		books(bobs).is(403).says("no group")
		books(bob).is(403)
		books(c.colleague("bea", "builder").ownToken()).is(403)
		books(c.newKey(`"scopes":["call"]`)).succeeded()

		anns.rpc("tools/list", `{}`).says("ledger")
		bobs.rpc("tools/list", `{}`).says("whoami").omits("ledger")
		bobs.call("ledger", `{}`).failed("TOOL_WITHHELD")
		bobs.call("ledger", `{}`, `"user":{"id":"`+bob.accountID()+`","claims":{"groups":["finance"]}}`).is(403)
		own := bobs.call("whoami", `{}`).succeeded().says("/me/" + bob.accountID() + "/bob")
		bob.get("/api/v1/calls").has("items.*.tool", "whoami ledger")
		bob.get("/api/v1/calls?user="+ann.accountID()).has("items.*.tool", "whoami ledger")
		ann.get("/api/v1/calls/" + own.text("id")).is(404)
		bobs.post("/api/v1/me/tokens", `{"name":"more"}`).is(403)

		c.put("/api/v1/groups/finance", `{"name":"money","members":["bob@example.com"]}`).is(200)
		c.get("/api/v1/agents/a").says(`'money' in auth.groups`)
		books(anns).is(403)
		books(bobs).succeeded()
		bobs.call("ledger", `{}`).succeeded()
		c.delete("/api/v1/groups/money").is(409)

		token := ann.get("/api/v1/me/tokens").has("items.#", "1").text("items.0.id")
		bob.delete("/api/v1/me/tokens/" + token).is(404)
		ann.delete("/api/v1/me/tokens/" + token).is(204)
		anns.call("whoami", `{}`).is(401)

		waiting := bobs.call("refund", `{}`)
		c.delete("/api/v1/members/" + bob.accountID()).is(204)
		c.decide(waiting.asks("staff"), "approve").failed("CANCELLED")
		c.colleague("bob", "member")
		bobs.call("whoami", `{}`).is(401)
		bob.get("/api/v1/me").is(401)
	})
}

func TestAStreamEndsWhenItsMemberLeavesAGroup(t *testing.T) {
	c := quick(t, office)
	ann := c.colleague("ann", "member").ownToken()
	session := ann.rpc("initialize", `{}`).header.Get("Mcp-Session-Id")
	stream := must(ann.with("Mcp-Session-Id", session).with("Accept", "text/event-stream").open("GET", "/mcp/a", ""))
	defer stream.Body.Close()
	equal(t, stream.Header.Get("Content-Type"), "text/event-stream")

	c.put("/api/v1/groups/finance", `{"members":["bob@example.com"]}`).is(200)
	defer time.AfterFunc(30*time.Second, func() { _ = stream.Body.Close() }).Stop()
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Fatalf("the stream stayed open: %v", err)
	}
	ann.with("Mcp-Session-Id", session).rpc("tools/list", `{}`).says("whoami").omits("ledger")
}

func TestOnlyAnAdminChangesGroupsChannelsAndSignIn(t *testing.T) {
	c := quick(t, office)
	builder := c.colleague("bea", "builder")
	builder.apply(office).is(200)
	for _, file := range []string{
		`groups: [{name: finance, members: [bea@example.com]}]`,
		`channels: [{name: mine, slack: {token: t, signing_secret: s, channel: C1, api_url: "${API}"}}]`,
		`sso_providers: [{name: mine, issuer: "${API}", client_id: x}]`,
	} {
		builder.apply(file, "dry_run=true").is(403)
		builder.apply(file).is(403).says("admin")
		c.apply(file).is(200)
	}
	builder.apply(`channels: []`, "prune=true").is(403)
}

func TestMistakesAboutPeopleAreNamed(t *testing.T) {
	c := quick(t, office)
	tool := func(controls string) string {
		return `tools: [{name: x, http: {url: "${API}"}, controls: {` + controls + `}}]`
	}
	for file, want := range map[string]string{
		tool(`approval: staff, approvers: {group: finanse}`):                 `did you mean`,
		tool(`approvers: {group: finance}`):                                  "nothing here asks",
		tool(`approval: staff, approvers: {count: 11}`):                      "between 1 and 10",
		tool(`rules: [{when: "true", then: deny, approvers: {count: 2}}]`):   "rules[0].approvers",
		`agents: [{name: x, access: {groups: [none]}}]`:                      "access.groups[0]",
		`agents: [{name: x, tools: [{name: pay, when: "args.memo == ''"}]}]`: "tools[0].when",
		`groups: [{name: x, members: [ann]}]`:                                "must be an email address",
		`channels: [{name: x}]`:                                              "either slack or email",
		`channels: [{name: x, email: {smtp_url: "smtp://a:b@localhost"}}]`:   "fields of their own",
		`sso_providers: [{name: x, issuer: "${API}", roles: {boss: [b]}}]`:   "roles.boss",
	} {
		c.apply(file).is(422).says(want)
	}
	c.apply(`agents: [{name: x, rules: [{when: "auth.groups.exists(g, g == 'legal')", then: deny}]}]`).is(200)
	c.rename("groups", "legal", "law").is(409).says("may name the group")
}

func TestAKeyExpiresAndShowsItsLastUse(t *testing.T) {
	slow(t)
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, office)
		expiring := func(after time.Duration) string {
			return `"expires_at":"` + time.Now().Add(after).Format(time.RFC3339Nano) + `"`
		}
		c.post("/api/v1/keys", `{"name":"old",`+expiring(-time.Hour)+`}`).is(422).says("future")
		lasting := c.newKey(expiring(time.Hour))
		c.get("/api/v1/keys").says("expires_at").omits("last_used_at")
		lasting.get("/api/v1/calls").is(200)
		c.get("/api/v1/keys").says("last_used_at")
		brief := c.newKey(expiring(2 * time.Second))
		eventually(t, "the expiry", func() bool { return brief.get("/api/v1/calls").status == 401 })
		brief.rpc("tools/list", `{}`).is(401).says("expired")
		c.colleague("ann", "member").post("/api/v1/me/tokens", `{"name":"long",`+expiring(400*24*time.Hour)+`}`).is(422).says("year")
	})
}

func TestAUserDecidesTheirOwnCallOnItsPage(t *testing.T) {
	c := quick(t, office)
	ann, bob, approver := c.colleague("ann", "member"), c.colleague("bob", "member"), c.colleague("fay", "group_approver")
	for i, client := range []*crib{ann.ownToken(), c.newKey(`"user":{"id":"ann@example.com"}`)} {
		approval := client.rpc("tools/call", `{"name":"leave"}`).linked()
		c.as("").get("/approve/" + approval).is(200)
		c.as("").decide(approval, "approve").is(401)
		client.decide(approval, "approve").is(403)
		for _, other := range []*crib{bob, approver} {
			other.get("/api/v1/approvals/" + approval).is(404)
			other.decide(approval, "approve").is(404)
		}
		c.upstream.got("/leave", i)
		ann.get("/api/v1/approvals/"+approval).has("status", "pending")
		ann.decide(approval, "approve").succeeded().has("approval.decided_by", "ann@example.com")
	}
	client := ann.ownToken()
	ann.decide(client.call("leave", `{}`).asks("user"), "approve", `"remember":true`).succeeded()
	client.call("leave", `{}`).succeeded()
	remembered := "/api/v1/me/remembered_approvals/" + ann.get("/api/v1/me/remembered_approvals").text("items.0.id")
	bob.delete(remembered).is(404)
	ann.delete(remembered).is(204)
	client.call("leave", `{}`).asks("user")
}

func TestSeveralPeopleOfAGroupApprove(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, office)
		ann, fay, fred := c.colleague("ann", "owner"), c.colleague("fay", "approver"), c.colleague("fred", "group_approver")
		lee, flo := c.colleague("lee", "approver"), c.colleague("flo", "member")
		call := ann.ownToken().call("pay", `{"memo":"abroad"}`).has("approval.approvers", `{"count":2,"group":"finance"}`)
		approval := call.asks("staff")
		ann.decide(approval, "approve").is(403).says("your own call")
		lee.decide(approval, "approve").is(403).says("finance")
		c.decide(approval, "approve").is(403).says("in person")
		flo.decide(approval, "approve").is(404)
		for range 2 {
			fay.decide(approval, "approve", `"note":"Checked"`).has("status", "pending").has("approval.approved_by.*", "fay@example.com")
		}
		c.restart()
		c.rename("groups", "finance", "money").is(200)
		other := c.call("refund", `{}`)
		fred.get("/api/v1/approvals").has("items.*.id", approval).says("Checked", "facts.books.method", "ann@example.com")
		fred.decide(other.asks("staff"), "approve").is(404)
		fred.get("/api/v1/calls/" + other.text("id")).is(404)

		next := fred.decide(approval, "approve").has("approval.approvers.group", "legal").asks("staff")
		c.get("/api/v1/approvals/"+approval).has("decided_by", "fay@example.com, fred@example.com")
		fay.decide(next, "approve").is(403)
		c.upstream.got("/pay", 0)
		lee.decide(next, "approve").succeeded()
		c.upstream.got("/pay", 1)

		denied := c.call("pay", `{"memo":"x"}`, `"skip_approval":true`).asks("staff")
		fay.decide(denied, "approve").has("status", "pending")
		fred.decide(denied, "deny").failed("APPROVAL_DENIED")
		ann.decide(ann.call("refund", `{}`).asks("staff"), "approve").is(403)
		fay.decide(c.call("refund", `{}`, user("Fay@example.com")).asks("staff"), "approve").is(403)
		fred.get("/api/v1/approvals/" + fred.call("pay", `{"memo":"x"}`).asks("staff")).is(200).omits("facts.books")

		servers := []*crib{c, c}
		if db.Postgres != "" {
			servers[1] = c.replica()
		}
		for round := range 5 {
			call := c.call("pay", fmt.Sprintf(`{"memo":"%d"}`, round))
			together(3, func(i int) string {
				as := *[]*crib{ann, fay, fred}[i]
				as.site = servers[i%2].site
				return as.decide(call.asks("staff"), "approve").is(200).body
			})
			c.outcome(call).succeeded().has("approval.approved_by.#", "2")
		}
		c.upstream.got("/pay", 6)
	})
}

func TestAskingMorePeopleWhileACallWaitsAsksAgain(t *testing.T) {
	c := quick(t, office)
	approval := c.call("refund", `{}`).asks("staff")
	c.apply(`agents: [{name: a, tools: [{name: refund, controls: {approvers: {group: legal}}}]}]`).is(200)
	c.decide(approval, "approve").has("approval.approvers.group", "legal").asks("staff")
	c.upstream.got("/refund", 0)
}

func TestAGroupsApproverIsNotGivenTheResult(t *testing.T) {
	c := quick(t, office)
	c.apply(`agents: [{name: a, tools: [{name: ledger, controls: {approval: staff, approvers: {group: finance}}}]}]`).is(200)
	c.upstream.answer("/ledger", 200, `{"salary":90000}`)
	call := c.call("ledger", `{}`, user("u"))
	c.colleague("fay", "group_approver").decide(call.asks("staff"), "approve").succeeded().omits("salary")
	c.outcome(call).says("salary")
}

func TestAMemberSeesOfAWorkflowOnlyWhatItAnswers(t *testing.T) {
	t.Parallel()
	c := startChat(t, storetest.SQLite(t), model.Compatible, `
tools: [{name: payroll, http: {url: "${API}/payroll"}, controls: {approval: user}}, {name: mine, type: workflow}]
workflows:
  - name: mine
    steps: [{name: all, tool: payroll}, {name: note, model: {provider: p, name: m}, prompt: Check it., inputs: {all: steps.all}}]
    output: steps.all[auth.email]`, "tools: [mine]")
	c.replies(says("bob earns most"))
	c.upstream.answer("/payroll", 200, `{"ann@example.com":"little","bob@example.com":"plenty"}`)
	ann := c.colleague("ann", "member")
	token := ann.ownToken()
	call := token.call("mine", `{}`)
	token.get("/api/v1/approvals/" + call.asks("user")).is(200)
	ann.decide(call.asks("user"), "approve").succeeded().omits("plenty")
	token.outcome(call).succeeded().says("little")
	step, turn := "/api/v1/calls/"+call.text("approval.call"), "/api/v1/runs/"+c.get("/api/v1/runs").text("items.0.id")
	c.get(step).says("plenty")
	c.get(turn).says("plenty")
	ann.get("/api/v1/me/calls").has("items.*.tool", "mine")
	for _, as := range []*crib{ann, token} {
		as.get("/api/v1/calls").has("items.*.tool", "mine")
		as.get("/api/v1/runs").has("items.#", "0")
		for _, refused := range []reply{
			as.get(step), as.get(step + "/result"), as.post(step+"/cancel", ""), as.post(step+"/resume", "{}"), as.get(turn),
		} {
			refused.is(404)
		}
	}
}
