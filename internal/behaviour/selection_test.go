package behaviour_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const catalogue = `
tools:
  - {name: weather, description: Forecast of rain and temperature., http: {url: "${API}/weather"}}
  - {name: refund, description: Returns a payment., examples: [I want my money back], http: {url: "${API}/refund"}}
  - {name: parcel, description: 荷物の配送状況を調べる, http: {url: "${API}/parcel"}}
  - {name: help, description: Calls a person., http: {url: "${API}/help"}}
  - {name: salary, description: The signed-in user's payroll., http: {url: "${API}/{{auth.user_id}}"}}
`

const attached = `tools: [weather, refund, parcel, salary, {name: help, pinned: true}]`

func selecting(selection string) string {
	return catalogue + "agents: [{name: a, " + attached + ", selection: {max_tools: 1, " + selection + "}}]"
}

func (c *crib) bind(message string, extra ...string) reply {
	c.t.Helper()
	return c.post("/api/v1/agents/a/bind", members(fmt.Sprintf(`"message":%q`, message), extra)).is(200)
}

func TestSelectionByKeywords(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, selecting("mode: hybrid"))
		const talk = `"conversation":"c"`
		c.bind("Will it be raining?", talk).has("tools.*.name", "weather help search_tools tool_history").
			has("unbound.*", "refund parcel").has("withheld.*.name", "salary").
			says(`"bound":["weather","help"`, `"refund":"search_tools(`)
		c.bind("Give me the money back").has("tools.0.name", "refund")
		c.bind("Yes please", talk).has("tools.0.name", "weather")

		c.call("refund", `{}`).succeeded()
		c.call("help", `{}`, talk).succeeded()
		c.call("parcel", `{}`, talk).failed("TOOL_NOT_BOUND").says("search_tools")
		search := func(query string) string {
			return c.call("search_tools", `{"query":"`+query+`"}`, talk).succeeded().text("content")
		}
		contains(t, search("配送はどこですか"), `"name":"parcel"`)
		contains(t, search("refund"), `"name":"refund"`)
		contains(t, search("salary")+search("payroll"),
			`No tool matches. Try other words, or tell the user that you cannot do this."}{"tools":[]`)
		c.restart()
		c.call("parcel", `{}`, talk).succeeded()
		c.call("refund", `{}`, talk).succeeded()

		c.put("/api/v1/tools/parcel", `{"description":"Tracks a shipment.","http":{"url":"${API}/parcel"}}`).is(200)
		c.bind("Where is my shipment?").has("tools.0.name", "parcel")
	})
}

func TestAFoundToolIsCallableOnTheNextStep(t *testing.T) {
	t.Parallel()
	for _, provider := range model.ProviderTypes {
		c := startChat(t, storetest.SQLite(t), provider, catalogue, attached+", selection: {mode: hybrid, max_tools: 1}")
		step := func(name, arguments string) modeltest.Reply {
			return modeltest.Reply{Reasoning: "Hm.", Calls: []model.Call{{Name: name, Arguments: arguments}}}
		}
		c.replies(step("refund", "{}"), step("search_tools", `{"query":"refund"}`), step("refund", "{}"), says("Done."))
		c.say("Will it rain?").succeeded().has("calls.*.error.code", "TOOL_NOT_BOUND  ").has("unbound", "2")
		requests := c.model.Requests()
		contains(t, requests[0].System, `"refund":"search_tools({\"query\":\"refund\"})"`)
		equal(t, slices.Contains(requests[1].ToolNames(), "refund"), false)
		equal(t, slices.Contains(requests[2].ToolNames(), "refund"), true)
	}
}

func TestEachProviderEmbedsEachDescription(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		stand := modeltest.Start(t, model.Compatible, nil)
		provider := func(name, embeddingModel string) string {
			p := stand.Provider(name)
			p.EmbeddingModel = embeddingModel
			return string(jsonvalue.Encode(p))
		}
		c := start(t, db, selecting("mode: vector, provider: good")+"\nproviders: ["+provider("bad",
			modeltest.MissingModel)+","+provider("good", "e")+"]", stand.Address)
		settled := func() {
			eventually(t, "the embeddings", func() bool { return c.get("/api/v1/embeddings").text("items.*.pending") == "0 0" })
		}
		settled()
		c.get("/api/v1/tools/weather/embeddings").has("items.*.state", "failed embedded").says("does not exist")
		equal(t, len(stand.Embedded()), 1)

		c.put("/api/v1/tools/parcel", `{"description":"Tracks a shipment.","http":{"url":"${API}/parcel"}}`).is(200)
		c.put("/api/v1/tools/help", `{"description":"Calls a person.","http":{"url":"${API}/elsewhere"}}`).is(200)
		settled()
		equal(t, fmt.Sprint(stand.Embedded()[1:]), "[[parcel: Tracks a shipment.]]")
		c.post("/api/v1/tools/help/embeddings", "").is(204)
		settled()
		equal(t, fmt.Sprint(stand.Embedded()[2:]), "[[help: Calls a person.]]")
		c.put("/api/v1/tools/help",
			`{"description":"Calls a person.","http":{"url":"${API}/{team}"},"input_schema":{"properties":{"team":{"type":"string"}}}}`).is(200)
		settled()
		c.bind("Where is it?")
		equal(t, fmt.Sprint(stand.Embedded()[3:]), "[[help: Calls a person.\nteam] [Tool: Where is it?]]")

		c.restart()
		// Stop words have no keywords, so only the vector can find this.
		c.bind("of and").has("tools.0.name", "weather").has("warning", "")
		c.put("/api/v1/providers/good", provider("good", modeltest.MissingModel)).is(200)
		c.bind("my shipment").has("tools.0.name", "parcel").says("ranked by keywords")
	})
}

func TestWhatOneReplicaLearnsOrForgetsReachesAnother(t *testing.T) {
	t.Parallel()
	a := start(t, storetest.Postgres(t), selecting("mode: hybrid, learn: true"))
	b := a.replica()
	best := func(name string) func() bool {
		return func() bool { return b.bind("umbrella").text("tools.0.name") == name }
	}
	b.bind("umbrella").has("tools.0.name", "help")
	a.bind("Should I take an umbrella?", user("u"), `"conversation":"c"`)
	a.call("search_tools", `{"query":"weather"}`, user("u"), `"conversation":"c"`)
	a.call("weather", `{}`, user("u"), `"conversation":"c"`).succeeded()
	eventually(t, "the learned request", best("weather"))
	a.delete("/api/v1/learned_requests?user=u").is(204)
	eventually(t, "the forgotten request", best("help"))
}

func TestSelectionLearnsWithinBounds(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, selecting("mode: hybrid, learn: true"))
		teach := func(who, message string) {
			c.bind(message, user(who), `"conversation":"c"`)
			c.call("search_tools", `{"query":"weather"}`, user(who), `"conversation":"c"`)
			c.call("weather", `{}`, user(who), `"conversation":"c"`).succeeded()
		}
		c.bind("umbrella").has("tools.0.name", "help")
		teach("u", "Should planted@example.com take an umbrella?")
		c.bind("umbrella").has("tools.0.name", "weather")
		for i := range 15 {
			teach("v", fmt.Sprint("spam ", i, strings.Repeat(" more", 200)))
		}
		listed := c.get("/api/v1/learned_requests?tool=weather").has("items.#", "11").says("Should [email] take").omits("planted")
		equal(t, len(listed.text("items.0.text")) <= 300, true)

		c.delete("/api/v1/learned_requests").is(422)
		c.delete("/api/v1/learned_requests?user=u").is(204)
		c.bind("umbrella").has("tools.0.name", "help")
		c.apply(selecting("mode: hybrid")).is(200)
		teach("u", "An umbrella again")
		c.get("/api/v1/learned_requests").has("items.#", "10")
	})
}

func TestARequestOfSeveralPartsGetsAllItsTools(t *testing.T) {
	config := `
toolboxes: [{name: tracker, description: The team's bug tracker.}, {name: office}]
tools:
  - {name: close_ticket, toolbox: tracker, description: Closes a ticket., http: {method: POST, url: "${API}/{project_id}/close"}}
  - {name: list_projects, toolbox: tracker, description: Lists the projects., http: {url: "${API}/projects"}}
  - {name: tell_team, toolbox: office, description: Posts in the chat., http: {method: POST, url: "${API}/chat"}}
`
	names := "close_ticket, list_projects, tell_team"
	for i := range 8 {
		config += fmt.Sprintf("  - {name: weather_%d, description: Forecast of rain and wind for a city., http: {url: \"${API}\"}}\n", i)
		names += fmt.Sprint(", weather_", i)
	}
	c := quick(t, config+"agents: [{name: a, tools: ["+names+"], selection: {mode: hybrid, max_tools: 4}}]")
	contains(t, c.bind("Get the forecast of rain and wind for my city, and then say so in the chat").
		text("tools.*.name"), "weather_", "tell_team")
	contains(t, c.bind("Close that ticket because of the rain").text("tools.*.name"), "close_ticket", "list_projects")
	contains(t, c.bind("Which bugs are there?").text("tools.*.name"), "list_projects")
}
