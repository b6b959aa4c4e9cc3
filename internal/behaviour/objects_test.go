package behaviour_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/server"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

func TestEachChangeMakesAVersion(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, "")
		const first = `{"name":"t","description":"one","http":{"url":"${API}/x"}}`
		c.post("/api/v1/tools", first).is(201).has("version", "1").has("type", "http").has("safety", "safe_read")
		c.post("/api/v1/tools", first).is(409)
		c.put("/api/v1/tools/t", first).is(200).has("version", "1")
		read := c.get("/api/v1/tools/t")
		c.put("/api/v1/tools/t", read.body).has("version", "1")

		second := strings.Replace(first, "one", "two", 1)
		c.with("If-Match", read.header.Get("ETag")).put("/api/v1/tools/t", second).is(200).has("version", "2")
		c.with("If-Match", read.header.Get("ETag")).put("/api/v1/tools/t", first).is(412).says("version 2")

		c.restart()
		c.get("/api/v1/tools/t").has("description", "two")
		c.get("/api/v1/tools/t/versions").has("items.*.version", "2 1").
			has("items.0.differences", `[{"after":"two","before":"one","field":"description"}]`)
		c.delete("/api/v1/tools/t").is(204)
		c.get("/api/v1/tools/t").is(404)
		c.get("/api/v1/audit?kind=tools").has("items.*.action", "deleted updated created").has("items.0.actor", "key TOOLCRIB_ADMIN_KEY")
	})
}

const boxed = `
tools:
  - {name: one, toolbox: box, http: {url: "${API}/1"}}
  - {name: two, toolbox: box, http: {url: "${API}/2"}}
  - {name: loose, http: {url: "${API}/3"}}
agents:
  - {name: a, tools: [{toolbox: box}]}
`

func TestToolboxesGroupToolsWithoutOwningThem(t *testing.T) {
	c := quick(t, boxed)
	c.get("/api/v1/agents/a").has("tools.*.name", "one two")
	c.post("/api/v1/toolboxes/box/tools", `{"tools":["loose"]}`).is(204)
	c.put("/api/v1/tools/one", `{"http":{"url":"${API}/1"}}`).is(200)
	c.get("/api/v1/tools?toolbox=box").has("items.*.name", "loose two")
	c.get("/api/v1/agents/a").has("tools.*.name", "one two").has("version", "1")

	c.delete("/api/v1/toolboxes/box").is(204)
	c.get("/api/v1/tools").has("items.*.name", "loose one two").omits("box")
	c.call("two", `{}`).succeeded()
}

func TestReferencesFollowRenamesAndDeletes(t *testing.T) {
	c := quick(t, boxed)
	c.put("/api/v1/tools/one", `{"name":"two","http":{"url":"${API}/1"}}`).is(422).has("errors.0.field", "name")
	c.put("/api/v1/tools/one", `{"name":"uno","http":{"url":"${API}/1"}}`).is(200).has("version", "2")
	c.delete("/api/v1/tools/two").is(204)
	c.restart()
	c.get("/api/v1/agents/a").has("tools.*.name", "uno")
	c.get("/api/v1/tools/one").is(404)

	c.apply(`{providers: [{name: p, type: openai_compatible, base_url: "${API}"}], agents: [{name: a, model: {provider: p, name: m}}]}`).
		is(200)
	c.delete("/api/v1/providers/p").is(409).says(`agent "a"`)
}

func TestListsArePaged(t *testing.T) {
	c := quick(t, boxed)
	first := c.get("/api/v1/tools?limit=2").has("items.*.name", "loose one")
	c.get("/api/v1/tools?limit=2&cursor="+first.text("next_cursor")).has("items.*.name", "two").has("next_cursor", "")
	c.get("/api/v1/tools?limit=0").is(422).has("errors.0.field", "limit")
}

func TestBadDefinitionsNameTheField(t *testing.T) {
	c := quick(t, "")
	const get = `"name":"t","http":{"url":"${API}/{id}"}`
	for _, bad := range []struct{ body, field, says string }{
		{`"name":"t","type":"file"`, "type", "file tools are not offered"},
		{`"name":"t","type":"database","database":{}`, "database", "database tools are not offered"},
		{`"name":"t","type":"code_execution"`, "type", "no sandbox"},
		{`"name":"t","type":"agent"`, "type", "cannot be a tool"},
		{`"name":"3pl.track","http":{"url":"${API}"}`, "name", "start with a letter"},
		{`"name":"toolcrib_x","http":{"url":"${API}"}`, "name", "reserved"},
		{`"name":"t"`, "http", "is required"},
		{get + `,"descripton":""`, "descripton", `did you mean "description"`},
		{get + `,"name":"u"`, "name", "duplicate key"},
		{get + `,"read_only":true,"safety":"destructive"`, "read_only", "contradicts"},
		{get + `,"auth":{"type":"bearer"}`, "auth.token", "is required"},
		{get + `,"auth":{"type":"bearer","key":"planted"}`, "auth.key", `goes in "token"`},
		{get + `,"controls":{"timeout":30}`, "controls.timeout", "not a duration"},
		{get + `,"safety":"write_safe","controls":{"cache":{"ttl":"1s"}}`, "controls.cache", "only reads"},
		{get + `,"controls":{"rules":[{"when":"args.id ==","then":"deny"}]}`, "controls.rules[0].when", ""},
		{get + `,"controls":{"rules":[{"when":"args.idd == 'x'","then":"deny"}]}`, "controls.rules[0].when", `did you mean "id"`},
		{get + `,"controls":{"limits":[{"per":"users","max":1,"window":"1s"}]}`, "controls.limits[0].per", `did you mean "user"`},
		{get + `,"controls":{"cost":-1}`, "controls.cost", "negative"},
		{get + `,"output":{"redact":["emial"]}`, "output.redact[0]", "email"},
		{`"name":"t","http":{"url":"${API}/?t={{auth.tool_token}}"}`, "http.url", "token"},
		{`"name":"t","http":{"url":"http://127.0.0.1:1/"}`, "http.url", "--allow-address"},
		{`"name":"t","http":{"url":"ftp://127.0.0.1/"}`, "http.url", "http"},
	} {
		r := c.post("/api/v1/tools", "{"+bad.body+"}").is(422).has("errors.0.field", bad.field).says(bad.says).omits("planted")
		equal(t, r.header.Get("Content-Type"), "application/problem+json")
	}
	c.get("/api/v1/tools").has("items.#", "0")
}

func TestApplyIsAllOrNothing(t *testing.T) {
	c := quick(t, boxed)
	c.apply(`{tools: [{name: fresh, http: {url: "${API}"}}], agents: [{name: a, tools: [fresh, lose]}]}`).
		is(422).has("errors.0.field", "agents[0].tools[1]").says(`did you mean "loose"`)
	c.get("/api/v1/tools/fresh").is(404)

	const smaller = `{tools: [{name: one, toolbox: box, description: new, http: {url: "${API}/1"}}]}`
	c.apply(smaller, "dry_run=true", "prune=true").has("changes.*.action", "updated deleted deleted updated")
	c.get("/api/v1/tools").has("items.#", "3")
	c.apply(smaller, "prune=true").is(200)
	c.get("/api/v1/export").has("tools.*.name", "one").has("toolboxes.*.name", "box").has("agents.0.tools.*.name", "one")
}

func TestSecretsAreWriteOnlyAndStayWithTheirHost(t *testing.T) {
	t.Parallel()
	db, other := storetest.SQLite(t), newUpstream(t)
	c := start(t, db, `
tools: [{name: t, http: {url: "${API}/x"}, auth: {type: bearer, token: planted-secret}, controls: {approval: staff}}]
agents: [{name: a, tools: [t]}]`, other.Listener.Addr().String())

	c.post("/api/v1/apply", c.get("/api/v1/export").omits("planted").body).has("changes", "[]")
	c.put("/api/v1/tools/t", `{"http":{"url":"`+other.URL+`/x"},"auth":{"type":"bearer"}}`).is(422).says("enter this secret again")
	c.put("/api/v1/tools/t", `{"http":{"url":"${API}/y"},"auth":{"type":"bearer"},"controls":{"approval":"staff"}}`).is(200).omits("planted")
	c.post("/api/v1/tools/t/dry_run", `{}`).says("Bearer [secret]", "/y").omits("planted").has("approvals.*", "staff")
	c.upstream.got("/", 0)

	paused := c.call("t", `{}`, `"user":{"id":"u","tool_token":"planted-token"}`).asks("staff")
	c.restart()
	c.decide(paused, "approve").succeeded().says("Bearer [secret]").omits("planted")
	equal(t, c.upstream.got("/y", 1)[0].Header.Get("Authorization"), "Bearer planted-secret")
	for _, path := range []string{"tools", "tools/t/versions", "tools/t/details", "audit", "calls", "calls/export", "approvals?status=all"} {
		c.get("/api/v1/" + path).is(200).omits("planted")
	}
	files, _ := filepath.Glob(filepath.Join(db.Folder, "*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.Contains(string(content), "planted") {
			t.Errorf("%s holds a secret in the clear", file)
		}
	}
}

func TestAnOptionalSecretCanBeCleared(t *testing.T) {
	const connection = `connections: [{name: crm, hosts: ["${API}"], `
	c := quick(t, connection+`auth: {type: bearer, token: shared-token}}]
tools: [{name: t, http: {url: "${API}/t"}, auth: {type: connection, name: crm}}]
agents: [{name: a, tools: [t]}]`)
	c.call("t", `{}`).succeeded()
	for range 2 {
		c.apply(connection + `auth: {type: bearer}, clear_secrets: [auth.token]}]`).is(200).omits("shared-token")
		c.get("/api/v1/connections/crm").has("version", "2").omits("clear_secrets")
		c.call("t", `{}`).failed("CONNECTION_REQUIRED")
		c.restart()
	}
	c.apply(connection + `auth: {type: bearer}, clear_secrets: [auth.key]}]`).is(422).says("clear_secrets[0]")
	c.apply(`tools: [{name: u, http: {url: "${API}"}, auth: {type: bearer}, clear_secrets: [auth.token]}]`).
		is(422).says("not an optional secret")
}

func TestAToolsAgentsIncludeThoseOfItsApps(t *testing.T) {
	c := quick(t, `
tools: [{name: t, event: {name: t}}]
agents: [{name: a, tools: [t]}, {name: b}, {name: c}]
apps: [{name: one, agent: b, tools: [t]}, {name: two, agent: b, tools: [t]}]`)
	c.get("/api/v1/tools/t/details").has("agents.*", "a b")
}

func TestAnotherMasterKeyIsRefused(t *testing.T) {
	c := quick(t, "")
	c.kill()
	c.options.MasterKey = strings.Repeat("x", 32)
	if _, err := server.Start(context.Background(), c.options); err == nil || !strings.Contains(err.Error(), "another master key") {
		t.Fatalf("got %v", err)
	}
}

func TestAStoredTypeThatIsNoLongerOfferedIsWithheld(t *testing.T) {
	t.Parallel()
	db := storetest.SQLite(t)
	c := start(t, db, boxed)
	c.kill()
	stored := db.Open(t)
	if err := stored.Write(t.Context(), func(tx *store.Tx) error {
		return tx.PutObject("default", store.Object{ID: "tool_old", Kind: "tools", Spec: `{"name":"old","version":1,"type":"database","database":{"query":"x"}}`})
	}); err != nil {
		t.Fatal(err)
	}
	_ = stored.Close()
	c.boot()
	c.get("/api/v1/tools/old").has("type", "database")
	c.put("/api/v1/agents/a", `{"tools":["old","one"]}`).is(200)
	c.post("/api/v1/agents/a/bind", `{}`).has("withheld.0.name", "old").says("no longer offered")
	c.call("old", `{}`).failed("TOOL_WITHHELD")
	c.post("/api/v1/apply", c.get("/api/v1/export").body).has("changes", "[]")
}

func TestAChangeReachesAnotherServer(t *testing.T) {
	t.Parallel()
	db := storetest.Postgres(t)
	one := start(t, db, boxed)
	two := start(t, db, "", one.upstream.Listener.Addr().String())
	two.call("one", `{}`).succeeded()
	one.delete("/api/v1/tools/one").is(204)
	two.post("/api/v1/toolboxes", `{"name":"made_on_a_stale_copy"}`).is(201)
	two.call("one", `{}`).failed("TOOL_NOT_FOUND")
	eventually(t, "the toolbox", func() bool { return one.get("/api/v1/toolboxes/made_on_a_stale_copy").status == 200 })
}
