package behaviour_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func TestKeysAreScopedTiedAndRevocable(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, shop+"  - {name: b, tools: [note]}")
		c.as("").get("/api/v1/tools").is(401)
		c.as("tck_unknown").get("/api/v1/tools").is(401)

		made := c.post("/api/v1/keys", `{"name":"chat","agent":"a","user":{"id":"u"}}`).is(201)
		tied := c.as(made.text("key"))
		own := tied.call("order", `{"id":"1"}`).succeeded().has("user", "u")
		tied.call("order", `{"id":"1"}`, user("v")).is(403)
		tied.call("order", `{"id":"1"}`, `"user":{"id":"u","claims":{"admin":true}}`).is(403)
		tied.post("/api/v1/agents/b/calls", `{"tool":"note"}`).is(403)
		tied.get("/api/v1/tools").is(403).says("read")
		tied.get("/api/v1/calls/" + c.call("note", `{}`).text("id")).is(404)
		tied.get("/api/v1/calls?Credential=key_admin").is(422)
		tied.get("/api/v1/calls").has("items.*.id", own.text("id"))
		c.newKey(`"scopes":["read"]`).call("note", `{}`).is(403)

		c.get("/api/v1/keys").says("chat").omits(made.text("key"))
		c.delete("/api/v1/keys/" + made.text("id")).is(204)
		tied.call("note", `{}`).is(401)
		c.get("/api/v1/audit?kind=keys").has("items.0.action", "deleted").omits(made.text("key"))
	})
}

func TestOrganisationsSeeNothingOfEachOther(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, gated)
		paused := c.call("refund", `{"amount":60}`)
		ownKey := c.post("/api/v1/keys", `{"name":"ours"}`).text("id")
		other := c.as(c.post("/api/v1/organisations", `{"name":"other"}`).is(201).text("key"))
		for _, list := range []string{"tools", "agents", "calls", "approvals", "usage", "runs", "conversations", "members", "audit?kind=tools"} {
			other.get("/api/v1/"+list).has("items.#", "0")
		}
		other.get("/api/v1/tools/refund").is(404)
		other.get("/api/v1/calls/" + paused.text("id")).is(404)
		other.decide(paused.asks("staff"), "approve").is(404)
		other.call("refund", `{"amount":1}`).is(404)
		other.delete("/api/v1/keys/" + ownKey).is(404)
		other.get("/api/v1/organisations").is(403)
		other.post("/api/v1/organisations", `{"name":"third"}`).is(403)
		other.apply(gated).is(422).says("--allow-address")
	})
}

// browser returns a client with the session that a reply started.
func (c *crib) browser(r reply) *crib {
	c.t.Helper()
	cookie, _, _ := strings.Cut(r.is(204).header.Get("Set-Cookie"), ";")
	return c.as("").with("Cookie", cookie)
}

func (c *crib) join(token, rest string) reply {
	c.t.Helper()
	return c.as("").post("/api/v1/links/redeem", `{"token":"`+token+`",`+rest+`}`)
}

func (c *crib) signIn(email, password string) reply {
	c.t.Helper()
	return c.as("").post("/api/v1/session", `{"email":"`+email+`","password":"`+password+`"}`)
}

const password = `"password":"a long password"`

func TestMembersSignInWithTheirRole(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, gated)
		_, token, _ := strings.Cut(c.OwnerLink, "#")
		c.join(token, `"email":"owner@example.com","password":"short"`).is(422).has("errors.0.field", "password")
		joined := c.join(token, `"email":"Owner@Example.com",`+password)
		reply{t: t, body: joined.header.Get("Set-Cookie")}.says("HttpOnly", "SameSite=Strict")
		owner := c.browser(joined)
		c.join(token, `"email":"second@example.com",`+password).is(404)
		c.restart()
		equal(t, c.OwnerLink, "")

		for role, want := range map[string][3]int{
			"builder": {200, 403, 403}, "approver": {403, 200, 403}, "viewer": {403, 403, 403}, "owner": {200, 200, 200},
		} {
			invitation := owner.post("/api/v1/invitations", `{"email":"`+role+`2@example.com","role":"`+role+`"}`).is(201)
			member := c.browser(c.join(invitation.text("token"), password))
			member.get("/api/v1/tools").is(200)
			member.put("/api/v1/toolboxes/by_"+role, `{}`).is(want[0])
			member.decide(c.call("refund", `{"amount":60}`).asks("staff"), "deny").is(want[1])
			member.get("/api/v1/keys").is(want[2])
			owner.delete("/api/v1/members/" + member.get("/api/v1/session").text("account.id")).is(204)
			member.get("/api/v1/tools").is(401)
		}
		owner.get("/api/v1/toolboxes/by_builder/versions").has("items.0.actor", "builder2@example.com")
		owner.put("/api/v1/members/"+owner.get("/api/v1/session").text("account.id"), `{"role":"viewer"}`).is(409)

		owner.with("Toolcrib-Organisation", "other").get("/api/v1/tools").is(403)
		owner.post("/api/v1/organisations", `{"name":"other"}`).is(201)
		owner.with("Toolcrib-Organisation", "other").get("/api/v1/tools").has("items.#", "0")
	})
}

func TestSessionsAreGuarded(t *testing.T) {
	c := quick(t, "")
	_, token, _ := strings.Cut(c.OwnerLink, "#")
	first := c.browser(c.join(token, `"email":"owner@example.com",`+password))
	first.with("Sec-Fetch-Site", "cross-site").post("/api/v1/toolboxes", `{"name":"x"}`).is(403)
	first.with("Origin", "https://elsewhere.example").post("/api/v1/toolboxes", `{"name":"x"}`).is(403)

	// An invitation from another organisation is no way into an existing account.
	other := c.as(c.post("/api/v1/organisations", `{"name":"other"}`).text("key"))
	invitation := other.post("/api/v1/invitations", `{"email":"owner@example.com","role":"viewer"}`).text("token")
	c.join(invitation, `"password":"the inviter's choice"`).is(422)
	other.post("/api/v1/password_resets", `{"email":"owner@example.com"}`).is(403)

	second := c.browser(c.signIn("owner@example.com", "a long password"))
	third := c.browser(second.put("/api/v1/session/password", `{"current_password":"a long password","new_password":"another long one"}`))
	first.get("/api/v1/tools").is(401)
	third.delete("/api/v1/session").is(204)
	third.get("/api/v1/session").has("account", "")

	c.browser(c.join(c.post("/api/v1/password_resets", `{"email":"owner@example.com"}`).text("token"), password)).get("/api/v1/tools").is(200)
	for range 5 {
		c.signIn("owner@example.com", "a wrong guess").is(401)
	}
	c.signIn("owner@example.com", "a long password").is(429)
	c.signIn("nobody@example.com", "a long password").is(401)
}

func TestAPasswordChangeOrARemovalEndsThatPersonsOtherLinks(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, "")
		invite := func(email, role string) string {
			return c.post("/api/v1/invitations", `{"email":"`+email+`","role":"`+role+`"}`).is(201).text("token")
		}
		reset := func() string {
			return c.post("/api/v1/password_resets", `{"email":"a@example.com"}`).is(201).text("token")
		}
		first, second, others := invite("a@example.com", "viewer"), invite("A@example.com", "owner"), invite("b@example.com", "viewer")
		c.join(first, password).is(204)
		c.join(second, password).is(404)

		older, newer := reset(), reset()
		member := c.browser(c.join(newer, password))
		c.join(older, password).is(404)
		unused := reset()
		member = c.browser(member.put("/api/v1/session/password", `{"current_password":"a long password","new_password":"another long one"}`))
		c.join(unused, password).is(404)

		unused = reset()
		c.delete("/api/v1/members/" + member.get("/api/v1/session").text("account.id")).is(204)
		c.join(unused, password).is(404)
		c.join(others, password).is(204)
	})
}

func TestTheAuditLogShowsNoMoreThanItsReaderMayList(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, shop)
		viewer := c.browser(c.join(c.post("/api/v1/invitations", `{"email":"viewer@example.com","role":"viewer"}`).text("token"), password))
		c.newKey(`"user":{"id":"u","claims":{"plan":"planted-claim"}}`)
		c.post("/api/v1/invitations", `{"email":"planted@example.com","role":"viewer"}`).is(201)
		c.post("/api/v1/organisations", `{"name":"planted_tenant"}`).is(201)
		c.get("/api/v1/audit").says("planted-claim", "planted@example.com", "planted_tenant")
		viewer.get("/api/v1/audit").says(`"tools"`).omits("planted")
		viewer.get("/api/v1/audit?limit=1").has("items.*.kind", "members")
		viewer.get("/api/v1/audit?kind=keys").has("items.#", "0")
	})
}

func TestAQueryThatWouldBeIgnoredIsRefused(t *testing.T) {
	c := quick(t, shop)
	for query, complaint := range map[string]string{
		"dry-run=true": `did you mean "dry_run"?`, "dryRun=true": `did you mean "dry_run"?`, "preview=true": "dry_run, force, prune",
		"dry_run=true;": "cannot be read", "dry_run=false&dry_run=true": "more than once", "dry_run=": "true or false",
	} {
		c.post("/api/v1/apply?prune=true&"+query, `{"tools":[],"agents":[]}`).is(422).says(complaint)
	}
	c.post("/api/v1/apply?prune=true&dry_run", `{"tools":[],"agents":[]}`).is(200)
	c.post("/api/v1/apply?prune=true&dry%5Frun=true", `{"tools":[],"agents":[]}`).is(200)
	c.call("note", `{}`).succeeded()

	var described struct {
		Paths map[string]map[string]jsonvalue.Raw `json:"paths"`
	}
	equal(t, jsonvalue.Load([]byte(c.get("/openapi.json").body), &described), nil)
	c.post("/api/v1/apps", `{"name":"site","agent":"a","public_key":"pk_test"}`).is(201)
	client := c.as("").with("Toolcrib-Visitor", strings.Repeat("v", 20))
	owner := c.browser(c.join(c.post("/api/v1/invitations", `{"role":"owner","email":"owner@example.com"}`).text("token"), password))
	for path, methods := range described.Paths {
		sender := c
		if strings.Contains(fmt.Sprintf("%s", methods), `{"key":["self"]}`) {
			sender = owner
		}
		if strings.HasPrefix(path, "/api/app/widget") {
			sender = client
		}
		for method := range methods {
			sender.do(strings.ToUpper(method), strings.ReplaceAll(path, "{key}", "pk_test")+"?unheard_of=1", "").is(422).says("unheard_of")
		}
	}
	callback := strings.TrimPrefix(c.get("/api/v1/session").text("oauth_callback_url"), c.URL)
	c.as("").get(callback + "?state=x&code=y&authuser=0").omits("query parameter")
}

func TestErasingSparesAnotherPoolsUserOfTheSameID(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := startDesk(t, db, model.Compatible)
		c.upstream.answerWith("/read/1", 200, "\x00", "Content-Type", "application/pdf")
		for _, pool := range []string{"default", "partners"} {
			who := `"user":{"id":"42","user_pool":"` + pool + `"}`
			c.newKey(`"agent":"a",` + who)
			c.replies(uses("read 1"), says("Here."))
			c.say("Hello.", who).succeeded()
			c.decide(c.call("refund", `{"id":"1"}`, who).asks("user"), "approve").succeeded()
		}
		c.delete("/api/v1/users/42").is(422).says("default and partners")
		partner := c.delete("/api/v1/users/42?user_pool=partners").is(200)
		for table, rows := range map[string]string{"calls": "2", "runs": "1", "approvals": "1", "files": "1", "api_keys": "1"} {
			partner.has("erased."+table, rows)
		}
		c.get("/api/v1/calls?user=42").has("items.#", "2").omits("partners")
		c.delete("/api/v1/users/42").is(200).has("erased", partner.text("erased"))
	})
}

func TestErasingTrimsTheIDAndLeavesNothingInTheFiles(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, shop)
		// Rows of two people side by side, in numbers that split pages.
		for i := range 120 {
			who := []string{"cust_1", "cust_2", "cust_3 "}[i%3]
			c.call("order", fmt.Sprintf(`{"id":"words-of-%s%s"}`, who[:6], strings.Repeat("x", i*i%700)), user(who)).succeeded()
		}
		c.call("order", `{"id":"1"}`, user("cust_3")).succeeded()
		c.delete("/api/v1/users/%20").is(422)
		c.delete("/api/v1/users/cust_3%20").is(200).has("erased.calls", "40")
		c.get("/api/v1/calls?user=cust_3").has("items.#", "1")
		c.delete("/api/v1/users/cust_2%20").is(200).has("erased.calls", "40")
		if db.Postgres != "" {
			return
		}
		var files []byte
		for _, name := range must(filepath.Glob(filepath.Join(db.Folder, "toolcrib.db*"))) {
			if !strings.HasSuffix(name, "-shm") {
				files = append(files, must(os.ReadFile(name))...)
			}
		}
		equal(t, bytes.Contains(files, []byte("words-of-cust_1")), true)
		equal(t, bytes.Count(files, []byte("cust_2")), 0)
	})
}
