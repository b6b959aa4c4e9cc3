package behaviour_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const stockSpec = `
openapi: 3.1.0
info: {title: Stock, version: "1"}
servers: [{url: /v1}]
security: [{key: []}]
components: {securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}}
paths:
  /items/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: get_item, summary: Gets an item., tags: [items]}
    delete: {operationId: delete_item, summary: Deletes an item., tags: [items]}
  /bins:
    get: {operationId: list_bins, summary: Lists bins., tags: [bins]}
    post: {operationId: add_bin, summary: Adds a bin., tags: [bins]}
`

func TestImportingAgainKeepsEdits(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, `tools: [{name: list_bins, description: Not from the spec., http: {url: "${API}/own"}}]`)
		c.upstream.answer("/spec.yaml", 200, stockSpec)
		c.post("/api/v1/applications/preview", `{"url":"${API}/spec.yaml","tags":["items"]}`).
			has("operations.*.name", "get_item delete_item").has("auth.name", "X-Key").has("base_url", c.upstream.URL+"/v1")
		const first = `{"url":"${API}/spec.yaml","auth":{"type":"api_key","name":"X-Key","key":"planted-key"}}`
		c.post("/api/v1/applications/import?dry_run=true", first).has("changes.#", "6")
		c.get("/api/v1/applications").has("items.#", "0")
		c.post("/api/v1/applications/import", first).has("operations.*.name", "get_item delete_item list_bins_stock add_bin").omits("planted")
		c.post("/api/v1/tools/get_item/test", `{"arguments":{"id":"7"}}`).succeeded()
		equal(t, c.upstream.got("/v1/items/7", 1)[0].Header.Get("X-Key"), "planted-key")
		c.post("/api/v1/applications/import", `{"url":"${API}/spec.yaml"}`).has("changes", "[]")

		c.put("/api/v1/tools/get_item", strings.NewReplacer("get_item", "item", "Gets an item.", "My words.").
			Replace(c.get("/api/v1/tools/get_item").body)).is(200)
		c.delete("/api/v1/tools/delete_item").is(204)
		c.restart()
		next := strings.NewReplacer("Gets an item.", "Theirs.", "Lists bins.",
			"Lists all bins.", "type: string", "type: integer", "post:", "put:").Replace(stockSpec)
		again := fmt.Sprintf(`{"spec":%q,"base_url":"${API}/v1"}`, next)
		c.post("/api/v1/applications/import?dry_run=true", again).
			says("input_schema.properties.id.type", "was deleted after").has("gone.*", "add_bin")
		c.post("/api/v1/applications/import", again).has("changes.*.name", "add_bin_stock item list_bins_stock")
		c.get("/api/v1/tools/item").has("description", "My words.").has("input_schema.properties.id.type", "integer")
		c.get("/api/v1/tools/list_bins").has("description", "Not from the spec.")
		c.get("/api/v1/applications").has("items.*.title", "Stock")
	})
}

func TestTheServerReadsASpecOnlyThroughTheGuard(t *testing.T) {
	other := newUpstream(t)
	c := quick(t, "")
	c.post("/api/v1/applications/import", `{"url":"`+other.URL+`/spec"}`).is(422).has("errors.0.field", "url").says("--allow-address")
	c.post("/api/v1/applications/import", `{"url":"import_test.go"}`).is(422).has("errors.0.field", "url")
	for _, reference := range []string{other.URL + "/part.yaml", "import_test.go", "file:///import_test.go"} {
		spec := strings.Replace(stockSpec, "schema: {type: string}", `schema: {$ref: "`+reference+`"}`, 1)
		c.post("/api/v1/applications/import?dry_run=true", fmt.Sprintf(`{"spec":%q,"base_url":"${API}"}`, spec)).
			is(200).omits("package server_test")
	}
	other.got("/", 0)
	c.post("/api/v1/applications/import", fmt.Sprintf(`{"spec":%q}`, stockSpec)).is(422).has("errors.0.field", "base_url")
	c.post("/api/v1/applications/import", `{"spec":"openapi: 3.0.0\npaths: {a: [}"}`).is(422).says("line 2")
}

func TestImportingAgainKeepsTheAuthThatWasChosen(t *testing.T) {
	for auth, want := range map[string]string{
		`{"type":"none"}`:                     `{"type":"none"}`,
		`{"type":"end_user_token"}`:           `end_user_token`,
		`{"type":"connection","name":"ours"}`: `"name":"renamed"`,
	} {
		t.Run(auth, func(t *testing.T) {
			c := quick(t, `connections: [{name: ours, hosts: ["${API}"], auth: {type: bearer, token: planted}}]`)
			c.post("/api/v1/applications/import", fmt.Sprintf(`{"spec":%q,"base_url":"${API}","tags":["items"],"auth":%s}`, stockSpec, auth)).is(200)
			c.put("/api/v1/connections/ours", `{"name":"renamed","hosts":["${API}"],"auth":{"type":"bearer"}}`).is(200)
			c.post("/api/v1/applications/import", fmt.Sprintf(`{"spec":%q,"base_url":"${API}"}`, stockSpec)).
				has("changes.*.name", "add_bin list_bins")
			c.get("/api/v1/tools/list_bins").says(want)
			c.get("/api/v1/connections").has("items.*.name", "renamed")
		})
	}
}

func TestImportingAgainRemembersAndMoves(t *testing.T) {
	other := newUpstream(t)
	c := quick(t, "", other.Listener.Addr().String())
	c.upstream.answer("/spec.yaml", 200, stockSpec)
	const path, source, key = "/api/v1/applications/import", `"url":"${API}/spec.yaml?v=2&api_key=planted"`, `"auth":{"type":"bearer","token":"t"}`
	c.post(path, `{`+source+`,"keys":["GET /items/{id}","GET /bins"],`+key+`}`).is(200)
	kept := c.get("/api/v1/applications").has("items.0.url", c.upstream.URL+"/spec.yaml?v=2&api_key=[secret]").text("items.0.url")
	c.post(path, fmt.Sprintf(`{"url":%q}`, kept)).is(422).says("enter it again")
	c.post("/api/v1/applications/preview", `{`+source+`}`).has("operations.1.left_out", "true")
	c.post(path, `{`+source+`}`).has("changes", "[]").says("left out of an earlier import")

	moved := source + `,"base_url":"` + other.URL + `"`
	c.post(path, `{`+moved+`}`).is(422).has("errors.*.field", "auth.token")
	c.with("Accept", "text/event-stream").post(path, `{`+moved+`}`).is(200).says(`data: {"problem":`, "enter this secret again")
	c.with("Accept", "text/event-stream").post(path, `{`+moved+`,`+key+`}`).says(`data: {"result":`)
	c.get("/api/v1/connections/stock").has("hosts.*", other.URL)
	c.post("/api/v1/tools/list_bins/test", `{}`).succeeded()
	other.got("/bins", 1)
}
