package behaviour_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/source/connector"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const vendor = `connections: [{name: vendor, hosts: ["${API}"], auth: {type: bearer, token: planted-token}}]`

func (c *crib) addAction(app, action string) reply {
	c.t.Helper()
	return c.put("/api/v1/tools/t",
		fmt.Sprintf(`{"connector":{"app":%q,"action":%q,"base_url":"${API}"},"auth":{"type":"connection","name":"vendor"}}`, app, action))
}

func (c *crib) lookUp(app, lookup, more string) reply {
	c.t.Helper()
	return c.post("/api/v1/connectors/"+app+"/lookups/"+lookup, `{"connection":"vendor","base_url":"${API}"`+more+`}`)
}

// required makes up a value for each input that a schema requires.
func required(schema reply) string {
	arguments := jsonvalue.Object{}
	for name := range strings.FieldsSeq(schema.text("input_schema.required.*")) {
		arguments[name] = "x"
		switch property := "input_schema.properties." + name; {
		case schema.text(property+".type") == "integer":
			arguments[name] = 1
		case schema.text(property+".format") == "date-time":
			arguments[name] = "2027-03-01T09:00:00Z"
		case schema.text(property+".format") == "date":
			arguments[name] = "2027-03-01"
		}
	}
	return string(jsonvalue.Encode(arguments))
}

func TestEveryActionAndLookupMakesARequest(t *testing.T) {
	c := quick(t, vendor)
	equal(t, c.get("/api/v1/connectors").text("items.*.name"), "github google_calendar jira notion slack stripe")
	for _, app := range connector.All() {
		equal(t, len(app.Actions) >= 5, true)
		for _, action := range app.Actions {
			c.addAction(app.Name, action.Name).is(200).has("type", "connector").
				has("safety", string(action.Safety)).has("description", action.Description)
			details := c.get("/api/v1/tools/t/details")
			c.post("/api/v1/tools/t/dry_run", `{"arguments":`+required(details)+`}`).has("error", "").says("Bearer [secret]")
			for input, lookup := range action.Lookups {
				equal(t, details.text("input_schema.properties."+input+".type"), "string")
				c.lookUp(app.Name, lookup, `,"inputs":`+required(details)).is(200).has("error", "")
			}
		}
	}
	c.addAction("slak", "x").is(422).says(`did you mean "slack"`)
	c.addAction("slack", "").is(422).says("post_message")
	c.put("/api/v1/tools/t", `{"connector":{"app":"jira","action":"get_issue"}}`).is(422).has("errors.0.field", "connector.base_url")
}

func TestVendorsHabits(t *testing.T) {
	c := quick(t, vendor+"\n"+one(`http: {url: "${API}"}`))
	c.upstream.answer("/chat.postMessage", 200, `{"ok":false,"error":"not_in_channel"}`)
	c.addAction("slack", "post_message").is(200)
	c.call("t", `{"channel":"C1","text":"a&b"}`).failed("UPSTREAM_ERROR").says("not_in_channel")
	equal(t, c.upstream.got("/chat", 1)[0].Body, "channel=C1&text=a%26b")

	c.upstream.answer("/v1/refunds", 200, `{"id":"re_1","amount":5,"balance_transaction":"txn_1"}`)
	saved := c.addAction("stripe", "create_refund")
	made := c.call("t", `{"payment_intent":"pi_1","amount":5}`, `"skip_approval":true`).has("content", `{"id":"re_1","amount":5}`)
	equal(t, c.upstream.got("/v1/refunds", 1)[0].Header.Get("Idempotency-Key"), made.text("id"))

	c.addAction("stripe", "create_refund").has("version", saved.text("version"))
	c.put("/api/v1/tools/t", strings.Replace(saved.body, `"fields":`+saved.text("output.fields"), "", 1)).is(200)
	c.call("t", `{"payment_intent":"pi_1","amount":5}`, `"skip_approval":true`).says("txn_1")
}

func TestLookupsArePaged(t *testing.T) {
	c := quick(t, vendor)
	c.upstream.HandleFunc("/conversations.list", func(w http.ResponseWriter, r *http.Request) {
		page := map[string]string{"": `[{"id":"C1","name":"general"}],"response_metadata":{"next_cursor":"more"}`, "more": `[{"id":"C2"}]`}[r.FormValue("cursor")]
		_, _ = fmt.Fprintf(w, `{"ok":true,"channels":%s}`, page)
	})
	c.lookUp("slack", "channel", "").has("items", `[{"label":"general","value":"C1"}]`).has("next_cursor", "more")
	c.lookUp("slack", "channel", `,"cursor":"more"`).has("items.*.label", "C2").has("next_cursor", "")

	full := "[" + strings.Repeat(`{"id":"a","key":"a"},`, 99) + `{"id":"z","key":"z"}]`
	c.upstream.answer("/user/repos", 200, full)
	c.upstream.answer("/v1/customers", 200, `{"data":`+full+`}`)
	c.upstream.answer("/rest/api/2/project/search", 200, `{"values":`+full+`}`)
	c.lookUp("github", "owner", "").has("next_cursor", "2")
	c.lookUp("stripe", "customer", "").has("next_cursor", "z")
	c.lookUp("jira", "project", `,"cursor":"100"`).has("next_cursor", "200")
	c.lookUp("github", "repo", "").has("error.code", "INVALID_ARGUMENTS").says("owner")
	c.post("/api/v1/connectors/slack/lookups/channel", `{"connection":"vendor","base_url":"http://127.0.0.1:1"}`).
		has("error.code", "CONNECTION_REQUIRED").says("may be sent only to")
}

func TestConnectorsReadWhatPeopleReallyWrite(t *testing.T) {
	c := quick(t, vendor+"\n"+one(`http: {url: "${API}"}`))
	c.upstream.answer("/conversations.history", 200, `{"ok":true,"messages":[{"text":"","attachments":[{"title":"Disk full","id":1}]}]}`)
	c.addAction("slack", "read_channel").is(200)
	c.call("t", `{"channel":"C1"}`).succeeded().says("Disk full")

	c.upstream.answer("/v1/search", 200, `{"results":[{"id":"p1","properties":{"名称":{"type":"title","title":[{"plain_text":"路线图"}]}}}]}`)
	c.addAction("notion", "search").is(200)
	c.call("t", `{"query":"路线"}`).succeeded().says("路线图")

	c.addAction("google_calendar", "move_all_day_event").is(200)
	c.call("t", `{"calendar_id":"c","event_id":"e","start":"2027-03-01","end":"2027-03-02"}`, `"skip_approval":true`).succeeded()
	equal(t, c.upstream.got("/calendars", 1)[0].Body,
		`{"start":{"date":"2027-03-01","dateTime":null},"end":{"date":"2027-03-02","dateTime":null}}`)

	c.upstream.HandleFunc("/v1/invoices", func(w http.ResponseWriter, r *http.Request) {
		after := r.FormValue("starting_after")
		_, _ = fmt.Fprintf(w, `{"data":[{"id":"%si"}],"has_more":%t}`, after, after == "")
	})
	c.addAction("stripe", "list_invoices").is(200)
	c.call("t", `{"customer":"cus_1"}`).succeeded().content().has("data.*.id", "i ii").has("has_more", "false")
}
