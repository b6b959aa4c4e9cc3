package behaviour_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

const capable = `
tools: [{name: own, http: {url: "${API}/own"}}]
agents:
  - name: a
    tools: [own]
    selection: {mode: hybrid, max_tools: 1}
    capabilities: {web_search: true, read_pages: true, create_documents: true, search: {provider: tavily, url: "${API}", api_key: tavily-key}}`

func TestCapabilitiesAreBoundButAreNoTools(t *testing.T) {
	c := quick(t, capable)
	c.upstream.answer("/search", 200, `{"results":[{"title":"Tea","url":"https://tea.example/","content":"Green"}]}`)
	contains(t, c.bind("own").text("tools.*.name"), "own", "toolcrib_web_search", "toolcrib_read_page", "toolcrib_create_document")
	c.get("/api/v1/agents/a").has("tools.#", "1").omits("tavily-key")
	c.get("/api/v1/tool_summaries").has("items.*.name", "own")

	c.put("/api/v1/agents/a", c.get("/api/v1/agents/a").body).is(200)
	c.restart()
	c.call("toolcrib_web_search", `{"query":"tea"}`).content().has("results.0.title", "Tea")
	equal(t, c.upstream.got("/search", 1)[0].Header.Get("Authorization"), "Bearer tavily-key")
	c.browse("toolcrib_read_page", "${API}/page").failed("OUTBOUND_ADDRESS_REFUSED")
	c.get("/api/v1/calls").has("items.*.tool", "toolcrib_read_page toolcrib_web_search")

	c.apply(`agents: [{name: a, tools: [own]}]`).is(200)
	c.call("toolcrib_web_search", `{"query":"tea"}`).failed("TOOL_NOT_FOUND")
	c.apply(`agents: [{name: a, capabilities: {code_execution: true}}]`).is(422).says("sandbox")
	c.apply(`agents: [{name: a, capabilities: {web_search: true}}]`).is(422).says("capabilities.search")
}

func TestOnlyItsConversationDownloadsADocument(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, capable)
		create := func(name, format, content string) reply {
			return c.call("toolcrib_create_document",
				fmt.Sprintf(`{"name":%q,"format":%q,"content":%q}`, name, format, content), user("ada"), `"conversation":"c"`)
		}
		path := func(made reply) string { return "/api/v1/agents/a/files/" + made.content().text("file") }
		const own = "?user=ada&conversation=c"
		notes := path(create(`../My "notes"`, "markdown", "# Notes"))
		c.restart()
		got := c.get(notes + own).is(200)
		equal(t, got.body+" "+got.header.Get("Content-Disposition"), `# Notes attachment; filename="My -notes.md"`)
		for _, other := range []string{"", "?user=ada", "?user=ada&conversation=d", "?user=bob&conversation=c"} {
			c.get(notes + other).is(404)
		}
		c.as("").get(notes + own).is(401)
		c.newKey(`"scopes":["call"],"agent":"a","user":{"id":"bob"}`).get(notes + own).is(403)

		equal(t, c.get(path(create("sums", "csv", "a,b\n=1+1,-5\n"))+own).body, "\uFEFFa,b\r\n'=1+1,-5\r\n")
		create("sums", "csv", `a,"b`).failed("INVALID_ARGUMENTS")
		page := c.get(path(create("page", "html", "<script>run()</script>")) + own)
		before, _, _ := strings.Cut(page.body, "<script>")
		contains(t, before, "default-src 'none'")
		equal(t, page.header.Get("Content-Security-Policy"), "sandbox")
	})
}
