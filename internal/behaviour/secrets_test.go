package behaviour_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// everywhere has a secret in each place where a builder can type one.
const everywhere = `
sso_providers: [{name: corp, issuer: "${API}", client_id: crib, client_secret: planted-sso-secret}]
channels: [{name: desk, slack: {token: planted-bot-token, signing_secret: planted-signing, channel: C1, api_url: "${API}/slack"}}]
mcp_servers: [{name: remote, url: "${API}/mcp/planted-mcp-path-0123456789abcdef?api_key=planted-mcp-query"}]
webhooks: [{name: desk, url: "${API}/hooks/planted-hook-path-0123456789abcdef", secret: "whsec_cGxhbnRlZC1zaWduaW5nLXNlY3JldC0wMTIzNDU2Nzg5"}]
tools:
  - name: pay
    http:
      method: POST
      url: "${API}/services/T0/B0/planted-path-0123456789?api_key=planted-in-url&v=2"
      query: [{name: key, value: planted-query-01}, {name: sort_key, value: name}]
      headers:
        - {name: X-API-Key, value: planted-header}
        - {name: X-Workspace, value: planted-marked, secret: true}
        - {name: X-Auth, value: Token planted-scheme-01}
      cookies: [{name: session, value: planted-cookie-01}]
      body: {client: {client_secret: planted-body}, pin: "{pin}", password: "{password}"}
    input_schema: {type: object, properties: {pin: {type: string, writeOnly: true}}}
  - {name: flow, type: workflow}
workflows: [{name: flow, steps: [{name: s, tool: pay, inputs: {pin: '"1"', password: '"planted-step"'}}]}]
agents: [{name: a, tools: [flow, {name: pay, inputs: {pin: planted-bound}}]}]`

var readers = []string{
	"export", "audit", "tools", "tools/pay/versions", "tools/pay/details", "agents/a/versions", "workflows", "calls", "calls/export",
	"channels", "sso_providers", "deliveries",
}

func (c *crib) leaksNothing(db storetest.Database) {
	c.t.Helper()
	for _, path := range readers {
		c.get("/api/v1/" + path).is(200).omits("planted")
	}
	if db.Postgres == "" {
		for _, file := range must(filepath.Glob(filepath.Join(db.Folder, "toolcrib.db*"))) {
			equal(c.t, file+string(regexp.MustCompile(`.{0,60}planted.{20}`).Find(must(os.ReadFile(file)))), file)
		}
	}
}

func TestASecretIsOneWhereverItIsWritten(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, everywhere)
		c.apply(everywhere).has("changes.#", "0")
		c.post("/api/v1/apply", c.get("/api/v1/export").says(`"value":"name"`, "v=2").body).has("changes.#", "0")
		c.put("/api/v1/tools/pay", strings.Replace(c.get("/api/v1/tools/pay").body, `{`, `{"description":"Pays.",`, 1)).is(200)
		c.rename("tools", "pay", "send").is(200)
		c.rename("tools", "send", "pay").is(200)
		c.restart()

		c.post("/api/v1/tools/pay/dry_run", `{"agent":"a","arguments":{"password":"planted-argument"}}`).is(200).omits("planted")
		c.call("pay", `{"password":"planted-argument"}`).succeeded()
		c.call("flow", `{}`).succeeded()
		contains(t, fmt.Sprint(c.upstream.got("/services", 2)),
			"planted-path-0123456789?api_key=planted-in-url", "planted-query-01", "planted-header",
			"planted-marked", "Token planted-scheme-01", "planted-cookie-01", "planted-body", "planted-bound", "planted-argument", "planted-step")
		c.leaksNothing(db)

		moved := strings.Replace(c.get("/api/v1/tools/pay").body, "127.0.0.1", "localhost", 1)
		c.put("/api/v1/tools/pay", moved).is(422).says("http.headers[X-API-Key].value", "http.url?api_key", "enter this secret again")
	})
}

func TestAValueThatBecomesASecretLeavesTheHistory(t *testing.T) {
	const file = `
tools:
  - name: pay
    http: {url: "${API}/pay", headers: [{name: X-Tenant, value: planted-tenant, %s}]}
    input_schema: {type: object, properties: {pin: {type: string, writeOnly: %t}}}
`
	c := quick(t, fmt.Sprintf(file, "", false)+"agents: [{name: a, tools: [{name: pay, inputs: {pin: planted-pin}}]}]")
	c.get("/api/v1/audit").says("planted-tenant", "planted-pin")
	c.apply(fmt.Sprintf(file, "secret: true", true)).is(200)
	c.call("pay", `{}`).succeeded()
	contains(t, fmt.Sprint(c.upstream.got("/pay", 1)), "planted-tenant", "planted-pin")
	c.leaksNothing(storetest.Database{Postgres: "the files are not searched"})
}

// inFormat8 changes a copy of the first release's database before any server has opened it.
func inFormat8(t *testing.T, change func(exec func(query string, args ...any)), test func(*testing.T, storetest.Database, fixture)) {
	t.Parallel()
	for _, name := range must(filepath.Glob("testdata/format8.*")) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			db, f := unpack(t, name)
			driver, source := "pgx", db.Postgres
			if source == "" {
				driver, source = "sqlite", "file:"+filepath.Join(db.Folder, "toolcrib.db")+"?_pragma=secure_delete(1)"
			}
			pool := must(sql.Open(driver, source))
			change(func(query string, args ...any) { must(pool.Exec(query, args...)) })
			equal(t, pool.Close(), nil)
			test(t, db, f)
		})
	}
}

func TestTheUpgradeSealsSecretsThatWereStoredInTheClear(t *testing.T) {
	const spec = `{"name":"%s","version":2,"type":"http","safety":"safe_read","http":{"method":"GET","url":"http://kept.test:1/pay?api_key=planted-url",` +
		`"headers":[{"name":"X-API-Key","value":"%s"}]}}`
	inFormat8(t, func(exec func(string, ...any)) {
		exec(`INSERT INTO objects (id, organisation, kind, spec) VALUES ('tool_pay', 'default', 'tools', $1)`,
			fmt.Sprintf(spec, "pay", "planted-new"))
		for i, record := range []string{
			`"action":"created","spec":` + fmt.Sprintf(spec, "pay", "planted-old"),
			`"action":"updated","differences":[{"field":"http.headers[X-API-Key].value","before":"planted-old","after":"planted-new"}],"spec":` +
				fmt.Sprintf(spec, "pay", "planted-new"),
			`"action":"created","spec":` + fmt.Sprintf(spec, "deleted", "planted-deleted"),
		} {
			exec(`INSERT INTO changes VALUES ($1, 'default', 'tools', $2, $3)`, fmt.Sprint("change_z", i), []string{"tool_pay", "tool_gone"}[i/2],
				`{"kind":"tools","name":"pay",`+record+`}`)
		}
	}, func(t *testing.T, db storetest.Database, _ fixture) {
		c := startKept(t, db, says("Nobody approved it."))
		c.get("/api/v1/tools/pay").has("version", "2")
		c.post("/api/v1/tools/pay/test", `{}`).succeeded()
		contains(t, fmt.Sprint(c.upstream.got("/pay", 1)), "planted-url", "planted-new")
		c.leaksNothing(db)
	})
}

func TestACallThatWaitedInFormat8StillFinishes(t *testing.T) {
	inFormat8(t, func(exec func(string, ...any)) {
		exec(`UPDATE approvals SET expires_at = expires_at * 2, record = replace(record, '"expires_at":"20', '"expires_at":"21')
			WHERE status = 'pending'`)
	}, func(t *testing.T, db storetest.Database, f fixture) {
		c := startKept(t, db, says("Refunded."))
		c.rename("agents", "a", "b").is(200)
		c.rename("tools", "refund", "pay_back").is(200)
		c.apply(`agents: [{name: a}]`).is(200)
		c.get("/api/v1/calls?agent=a").has("items.#", "0")
		c.decide(c.get("/api/v1/approvals?agent=b").text("items.0.id"), "approve").succeeded()
		c.get("/api/v1/runs/"+f.Paused+"?wait=20s").succeeded().has("agent", "b")
		c.upstream.got("/refund/1", 1)
	})
}

func TestAnApproversNoteStaysWithStaff(t *testing.T) {
	c := quick(t, threeSteps)
	key := c.newKey(`"user":{"id":"u"}`)
	call := key.call("waits", `{}`)
	approval := call.asks("staff")
	c.decide(approval, "deny", `"reason":"Outside the window"`, `"note":"Looks like fraud"`).failed("APPROVAL_DENIED").omits("fraud")
	key.outcome(call).says("Outside the window").omits("fraud")
	for _, path := range []string{"approvals?status=all", "approvals/" + approval} {
		key.get("/api/v1/" + path).says("Outside the window").omits("fraud")
		c.get("/api/v1/" + path).says(`"note":"Looks like fraud"`)
	}
}
