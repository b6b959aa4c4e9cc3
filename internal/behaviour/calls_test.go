package behaviour_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const shop = `
tools:
  - name: order
    description: One order.
    http:
      url: "${API}/customers/{{auth.user_id}}/orders/{id}"
      query: [{name: expand, value: "{expand}", required: false}, {name: shop, value: "{shop}"}]
  - name: note
    http: {method: POST, url: "${API}/notes", headers: [{name: X-Tag, value: "{tag}", required: false}]}
    input_schema: {type: object, properties: {n: {type: integer}, data: {}, password: {type: string}}}
  - {name: mine, http: {url: "${API}/mine"}, auth: {type: end_user_token}}
  - {name: off, http: {url: "${API}/off"}}
  - {name: coupon, http: {url: "${API}/coupon"}, output_schema: {type: object, required: [discount]}}
  - {name: unattached, http: {url: "${API}/unattached"}}
agents:
  - name: a
    tools: [{name: order, inputs: {shop: north}}, note, mine, {name: off, enabled: false}, coupon]
`

func TestACallIsRecorded(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, shop)
		made := c.call("order", `{"id":"2026/07 #4?"}`, user("u1")).succeeded().has("attempts", "1")
		equal(t, c.upstream.got("/", 1)[0].URI, "/customers/u1/orders/2026%2F07%20%234%3F?shop=north")
		c.call("note", `{"n":1234567890123456789,"data":"\u0000","password":"hunter2"}`).succeeded().says("1234567890123456789")
		c.call("nothing\x00", `{}`).is(422)
		c.call("nothing", `{}`, user("u2")).failed("TOOL_NOT_FOUND")

		c.restart()
		c.get("/api/v1/calls/"+made.text("id")).has("tool_version", "1").has("user", "u1").has("arguments.id", "2026/07 #4?").
			has("content", made.text("content")).has("stages.*.name", "admit execute shape")
		c.get("/api/v1/calls?tool=note").has("items.0.arguments.n", "1234567890123456789").has("items.0.arguments.password", "[secret]")
		c.get("/api/v1/calls?status=failed&user=u2&error_code=TOOL_NOT_FOUND").has("items.*.tool", "nothing")
		c.get("/api/v1/calls?since=2020-01-01T00:00:00Z&until=9999-01-01T00:00:00Z").has("items.#", "3")
		c.get("/api/v1/calls?until=2020-01-01T00:00:00Z").has("items.#", "0")
		c.get("/api/v1/calls?user=%00").is(422)
		page := c.get("/api/v1/calls?limit=2").has("items.*.tool", "nothing note")
		c.get("/api/v1/calls?limit=2&cursor="+page.text("next_cursor")).has("items.*.tool", "order").has("next_cursor", "")
	})
}

func TestTheModelNeitherSeesNorOverridesClaimsAndBoundInputs(t *testing.T) {
	c := quick(t, shop)
	c.post("/api/v1/agents/a/bind", `{`+user("u1")+`}`).has("tools.*.name", "order note coupon tool_history").
		has("tools.0.input_schema.required", `["id"]`).omits("shop", "user_id").has("withheld.*.name", "mine off")
	c.call("order", `{"id":"1","shop":"south","user_id":"u2"}`, user("u1")).succeeded().has("warnings.#", "2")
	equal(t, c.upstream.got("/", 1)[0].URI, "/customers/u1/orders/1?shop=north")

	c.post("/api/v1/agents/a/bind", ``).has("withheld.0.name", "order").says("auth.user_id")
	c.call("order", `{"id":"1"}`).failed("TOOL_WITHHELD").says("auth.user_id")
	c.call("off", `{}`).failed("TOOL_WITHHELD").says("switched off")
	c.call("unattached", `{}`).failed("TOOL_NOT_FOUND")
	c.put("/api/v1/tools/order", `{"http":{"url":"${API}/{id}"}}`).is(409).says(`break the agent "a"`, "shop")
}

func TestAnEndUserTokenIsForwardedAndNeverShown(t *testing.T) {
	c := quick(t, shop)
	c.call("mine", `{}`, user("u1")).failed("TOOL_WITHHELD")
	c.call("mine", `{}`, `"user":{"id":"u1","tool_token":"their-own-token"}`).succeeded().omits("their-own-token")
	equal(t, c.upstream.got("/mine", 1)[0].Header.Get("Authorization"), "Bearer their-own-token")
}

func TestBindGivesEachProvidersShape(t *testing.T) {
	long := strings.Repeat("p", 70)
	c := quick(t, `
tools:
  - {name: t, http: {url: "${API}/t", query: [{name: `+long+`}]}}
  - name: either
    http: {url: "${API}/e"}
    input_schema: {type: object, properties: {sku: {type: string}, barcode: {type: string}}, anyOf: [{required: [sku]}, {required: [barcode]}]}
agents: [{name: a, tools: [t, either]}]`)
	for format, path := range map[string]string{
		"openai": "function.parameters", "openai_responses": "parameters", "anthropic": "input_schema", "gemini": "parametersJsonSchema",
	} {
		bound := c.post("/api/v1/agents/a/bind", `{"format":"`+format+`"}`).is(200).omits(long, "anyOf")
		c.call("t", fmt.Sprintf(`{%q:"v"}`, bound.text("tools.0."+path+".required.0"))).succeeded()
	}
	c.upstream.got("/t?"+long+"=v", 4)
	c.call("either", `{}`).failed("INVALID_ARGUMENTS")
	c.post("/api/v1/agents/a/bind", `{"format":"opena"}`).is(422).has("errors.0.field", "format")
}

func TestBadArgumentsAreNamedAndNothingIsSent(t *testing.T) {
	c := quick(t, shop)
	for _, bad := range []struct{ tool, arguments, says string }{
		{"note", `{"n":1,"n":2}`, "duplicate key"},
		{"note", `{"m":1}`, "m: unknown argument"},
		{"note", `{"n":"one"}`, "integer"},
		{"note", `[1]`, "must be a JSON object"},
		{"note", `"{\"n\":"`, "not valid JSON"},
		{"note", `{"tag":"a\r\nX-Evil: 1"}`, "line break"},
		{"note", `{"data":` + strings.Repeat("[", 64) + strings.Repeat("]", 64) + `}`, "64 levels"},
		{"note", `{"data":"` + strings.Repeat("x", 1<<20) + `"}`, "1 MB"},
		{"order", `{}`, "id"},
		{"order", `{"id":".."}`, "id"},
		{"order", `{"id":""}`, "id"},
	} {
		content := c.call(bad.tool, bad.arguments, user("u")).failed("INVALID_ARGUMENTS").text("content")
		if !strings.HasPrefix(content, "INVALID_ARGUMENTS") || !strings.Contains(content, bad.says) {
			t.Errorf("%.40s: %s", bad.arguments, content)
		}
	}
	c.upstream.got("/", 0)
	c.call("note", `"{\"n\":1e3}"`).succeeded()
	equal(t, c.upstream.got("/", 1)[0].Body, `{"n":1000}`)
	c.call("note", `{}`, `"tool":"order"`).is(422).says("duplicate key")
	c.post("/api/v1/agents/nobody/calls", `{"tool":"note"}`).is(404)
}

func TestAnOutputSchemaHidesNeitherResultNorError(t *testing.T) {
	c := quick(t, shop)
	c.call("coupon", `{}`).succeeded().says("/coupon", "does not match the output schema")
	c.upstream.answer("/coupon", 422, `{"error":"coupon expired"}`)
	if content := c.call("coupon", `{}`).failed("UPSTREAM_ERROR").text("content"); !strings.Contains(content, "coupon expired") {
		t.Fatal(content)
	}
}

func TestABatchRunsInParallel(t *testing.T) {
	c := quick(t, shop)
	var arrived sync.WaitGroup
	arrived.Add(2)
	c.upstream.HandleFunc("/notes", func(http.ResponseWriter, *http.Request) {
		arrived.Done()
		arrived.Wait()
	})
	c.post("/api/v1/agents/a/calls/batch", `{"user":{"id":"u"},"calls":[{"tool":"note"},{"tool":"gone"},{"tool":"note"}]}`).
		is(200).has("calls.*.status", "succeeded failed succeeded").has("calls.*.user", "u u u")
	c.post("/api/v1/agents/a/calls/batch", `{"calls":[]}`).is(422)
}

func TestASlowCallCanBeAskedForLater(t *testing.T) {
	c := quick(t, shop)
	release := make(chan struct{})
	c.upstream.HandleFunc("/coupon", func(http.ResponseWriter, *http.Request) { <-release })
	running := c.post("/api/v1/agents/a/calls?wait=0s", `{"tool":"coupon"}`).is(202).has("status", "running")
	close(release)
	c.outcome(running).succeeded()
	c.post("/api/v1/agents/a/calls?wait=soon", `{"tool":"coupon"}`).is(422).has("errors.0.field", "wait")
}

func TestABuilderTestsAToolThroughThePipeline(t *testing.T) {
	c := quick(t, shop)
	c.post("/api/v1/tools/unattached/test", `{}`).succeeded().has("channel", "test")
	c.post("/api/v1/tools/order/test", `{"agent":"a","arguments":{"id":"1"},"user":{"id":"u"}}`).succeeded().says("shop=north")
	c.post("/api/v1/tools/check", `{"name":"new","http":{"method":"delete","url":"${API}/{a}"}}`).
		has("input_schema.required", `["a"]`).has("approval", "user")
}

func TestAnExportIsSafeInASpreadsheet(t *testing.T) {
	c := quick(t, shop)
	c.upstream.answer("/coupon", 200, "=SUM(A1:A9)")
	c.call("coupon", `{}`, user("@u;=1+1;＝2"))
	c.get("/api/v1/calls/export").says(",'=SUM(A1:A9)", ",'@u;'=1+1;'＝2,")
	c.get("/api/v1/calls/export?format=jsonl").has("content", "=SUM(A1:A9)")
}

func TestTheGuardChecksEachConnection(t *testing.T) {
	other := newUpstream(t)
	c := quick(t, shop)
	c.upstream.Handle("/coupon", http.RedirectHandler(other.URL, http.StatusFound))
	c.call("coupon", `{}`).failed("OUTBOUND_ADDRESS_REFUSED").says("--allow-address")
	other.got("/", 0)

	c.options.AllowAddresses = nil
	c.restart()
	c.call("note", `{}`).failed("OUTBOUND_ADDRESS_REFUSED")
	c.upstream.got("/notes", 0)
	c.get("/api/v1/calls?error_code=OUTBOUND_ADDRESS_REFUSED").has("items.#", "2")
}
