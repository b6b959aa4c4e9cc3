package behaviour_test

import (
	"bufio"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
)

const shopCollection = `{
"info": {"name": "Shop", "schema": "https://schema.getpostman.com/json/collection/v2.1.0/collection.json"},
"variable": [{"key": "base", "value": "${API}/v2"}, {"key": "version", "value": "2026-01"}],
"auth": {"type": "apikey", "apikey": [{"key": "key", "value": "X-Key"}, {"key": "value", "value": "planted-in-file"}]},
"item": [
	{"name": "Orders", "item": [
		{"name": "Get order", "request": {"method": "GET", "header": [{"key": "X-Version", "value": "{{version}}"}], "url": {
			"raw": "{{base}}/orders/:id", "variable": [{"key": "id", "value": "7"}], "query": [{"key": "expand", "value": "lines", "disabled": true}]}}},
		{"name": "Refund", "event": [{"listen": "prerequest", "script": {"exec": ["sign()"]}}], "request": {
			"method": "POST", "url": "{{base}}/orders/{{order}}/refunds",
			"body": {"mode": "raw", "raw": "{\n // in cents\n \"amount\": {{amount}}, \"note\": \"planted-example\"}"}}}]},
	{"name": "Upload", "request": {"method": "POST", "url": "{{base}}/files", "body": {"mode": "formdata", "formdata": [{"key": "scan", "type": "file"}]}}},
	{"name": "Search", "request": {"method": "POST", "url": "{{base}}/graphql", "body": {"mode": "graphql"}}}
]}`

func (c *crib) try(tool, arguments string) reply {
	c.t.Helper()
	return c.post("/api/v1/tools/"+tool+"/test", `{"arguments":`+arguments+`}`)
}

func TestAPostmanCollectionBecomesTools(t *testing.T) {
	c := quick(t, "")
	c.post("/api/v1/applications/import", fmt.Sprintf(`{"spec":%q,"auth":{"type":"api_key","name":"X-Key","key":"mine"}}`, shopCollection)).
		is(200).says("import the API's schema instead", "Postman runs a script")
	c.get("/api/v1/tools").has("items.*.name", "get_order refund upload")
	c.get("/api/v1/export").omits("planted")

	c.try("get_order", `{"id":"a/b","expand":"all"}`).succeeded()
	sent := c.upstream.got("/v2/orders/a%2Fb?expand=all", 1)[0]
	equal(t, sent.Header.Get("X-Key")+" "+sent.Header.Get("X-Version"), "mine 2026-01")
	c.try("refund", `{"order":"9","amount":5,"note":"Late"}`).succeeded()
	equal(t, c.upstream.got("/v2/orders/9/refunds", 1)[0].Body, `{"amount":5,"note":"Late"}`)
	c.try("upload", `{"scan":{"name":"id.png","base64":"`+photo+`"}}`).succeeded()
	contains(t, c.upstream.got("/v2/files", 1)[0].Body, `name="scan"; filename="id.png"`, "\x89PNG")

	collection := strings.ReplaceAll(shopCollection, "${API}", c.upstream.URL)
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + collection)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for i, saved := range []string{
		"\uFEFF" + strings.ReplaceAll(collection, "\n", "\r\n"), string(wide), `{"collection":` + collection + "}",
	} {
		c.upstream.answer(fmt.Sprint("/saved/", i), 200, saved)
		c.post("/api/v1/applications/import", fmt.Sprintf(`{"url":"${API}/saved/%d"}`, i)).is(200).has("changes", "[]")
	}
	c.post("/api/v1/applications/preview", `{"format":"postman","spec":"{\"requests\":[]}"}`).is(422).says("version 1")
}

const shopSchema = `
type Order { id: ID! total: Float state: State customer: Customer lines(first: Int!): [Order] old: String @deprecated }
type Customer { name: String orders: [Order] }
enum State { OPEN PAID }
type PageInfo { hasNextPage: Boolean! endCursor: String }
type Orders { nodes: [Order] pageInfo: PageInfo! }
union Found = Order | Customer
input Refund { order: ID! amount: Float! parts: [Refund!] }
type UserError { message: String! }
type RefundPayload { order: Order userErrors: [UserError!]! }
type Query {
	"Gets one order."
	order(id: ID!): Order
	orders(state: State, first: Int! = 1, after: String): Orders
	search(text: String!): [Found]
	relay: Query
}
type Mutation { refund(input: Refund!): RefundPayload deleteOrder(id: ID!): Boolean }`

// startGraphQL runs the reference implementation on the shop's schema, and returns its address.
func startGraphQL(t *testing.T) string {
	server := nodeScript(t, `
		import { createServer } from "node:http";
		import { json } from "node:stream/consumers";
		import { buildSchema, graphql } from "graphql";
		const order = (id) => ({ __typename: "Order", id, total: 5, state: "PAID", customer: { name: "Ann" } });
		const rootValue = {
			order: ({ id }) => (id === "lost" ? new Error("No such order") : order(id)),
			orders: ({ after }) => ({ nodes: [order(after ?? "first")], pageInfo: { hasNextPage: !after, endCursor: "second" } }),
			search: () => [order("1"), { __typename: "Customer", name: "Bob" }],
			refund: ({ input }) => ({ order: order(input.order), userErrors: input.amount > 5 ? [{ message: "Too much" }] : [] }),
		};
		const server = createServer(async (request, response) => {
			const { query: source, variables: variableValues } = await json(request);
			response.end(JSON.stringify(await graphql({ schema: buildSchema(process.argv[1]), source, variableValues, rootValue })));
		}).listen(0, "127.0.0.1", () => console.log("127.0.0.1:" + server.address().port));`, shopSchema)
	output := must(server.StdoutPipe())
	equal(t, server.Start(), nil)
	t.Cleanup(func() { _ = server.Wait() })
	return strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n')))
}

func TestAGraphQLSchemaBecomesToolsThatItsServerTakes(t *testing.T) {
	address := startGraphQL(t)
	c := quick(t, "", address)
	endpoint := `"http://` + address + `/graphql"`
	c.post("/api/v1/applications/import", `{"url":`+endpoint+`,"auth":{"type":"none"}}`).is(200).says("only leads back")
	c.get("/api/v1/tools").has("items.*.name", "deleteOrder order orders refund search").
		has("items.*.safety", "destructive safe_read safe_read write_safe safe_read")
	c.post("/api/v1/applications/import", fmt.Sprintf(`{"spec":%q,"base_url":%s}`, "\uFEFF"+shopSchema, endpoint)).is(200).has("changes", "[]")

	c.try("order", `{"id":"1\") { id } x: relay"}`).succeeded().content().
		has("data.order", `{"customer":{"name":"Ann"},"id":"1\") { id } x: relay","state":"PAID","total":5}`)
	c.try("order", `{"id":"lost"}`).failed("UPSTREAM_ERROR").says("No such order")
	c.try("orders", `{"state":"PAID"}`).succeeded().says("first", "There is more")
	c.try("orders", `{"after":"second"}`).succeeded().omits("There is more")
	c.try("orders", `{"state":"LOST"}`).failed("INVALID_ARGUMENTS")
	c.try("search", `{"text":"b"}`).succeeded().content().has("data.search.*.__typename", "Order Customer")
	c.try("refund", `{"input":{"order":"1","amount":5,"parts":[{"order":"2","amount":1}]}}`).succeeded()
	c.try("refund", `{"input":{"order":"1","amount":6}}`).failed("UPSTREAM_ERROR").says("Too much")

	c.put("/api/v1/tools/order", strings.Replace(c.get("/api/v1/tools/order").body, " customer { name }", "", 1)).is(200)
	c.post("/api/v1/applications/import", `{"url":`+endpoint+`}`).is(200)
	c.try("order", `{"id":"1"}`).succeeded().omits("Ann")

	c.post("/api/v1/applications/import", fmt.Sprintf(`{"spec":%q,"name":"other"}`, shopSchema)).is(422).has("errors.0.field", "base_url")
	c.post("/api/v1/applications/preview", `{"spec":"type Query {\n a: \n}"}`).is(422).says("schema:3")
}

func TestASpecThatNeedsTwoKeysGetsBoth(t *testing.T) {
	c := quick(t, "")
	const name = `{name: name, in: path, required: true, schema: {type: string, pattern: "^projects/[^/]+$"}}`
	for _, needs := range []string{
		`security: [{app: [], user: []}], parameters: [` + name + `]`,
		`security: [{app: []}, {user: []}], parameters: [` + name +
			`, {name: key, in: query, required: true}, {name: token, in: query, required: true}]`,
	} {
		spec := fmt.Sprintf(`"base_url":"${API}","spec":%q`, `
openapi: 3.0.3
info: {title: Board}
components: {securitySchemes: {app: {type: apiKey, in: query, name: key}, user: {type: apiKey, in: query, name: token}}}
paths: {"/{name}": {get: {operationId: project, `+needs+`}}}`)
		c.post("/api/v1/applications/preview", "{"+spec+"}").has("auth.name", "key").has("auth.also.*.name", "token")
		auth := `{"type":"api_key","in":"query","name":"key","key":"k","also":[{"in":"query","name":"token","value":"t"}]}`
		c.post("/api/v1/applications/import", "{"+spec+`,"auth":`+auth+"}").is(200).omits("warnings")
		c.try("project", `{"name":"projects/7"}`).succeeded()
	}
	c.upstream.got("/projects/7?key=k&token=t", 2)
}
