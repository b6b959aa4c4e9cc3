package behaviour_test

import (
	"testing"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func (c *crib) importServers(text string, variables jsonvalue.Object) reply {
	c.t.Helper()
	return c.post("/api/v1/mcp_servers/import", string(jsonvalue.Encode(jsonvalue.Object{"text": text, "variables": variables})))
}

func TestPastingAClientsServers(t *testing.T) {
	c := quick(t, "")
	newLibrary(c.upstream, "/lib", overNewest)
	const text = `{
		// From VS Code.
		"inputs": [{"id": "team-id", "description": "Your team"}],
		"servers": {
			"My Library": {"url": "${API}/lib", "headers": {"Authorization": "Bearer planted-token", "X-Team": "${input:team-id}"}},
			"files": {"command": "npx", "args": ["${workspaceFolder}"]},
		},
	}`
	c.importServers(text, nil).has("missing.*.name", "TEAM_ID").has("missing.0.hint", "Your team").has("added.#", "0").omits("planted")
	c.importServers(text, jsonvalue.Object{"TEAM_ID": "blue"}).has("added.*", "My-Library").says("is a program")
	c.post("/api/v1/mcp_servers/My-Library/discover", `{}`).says("search")
	header := c.upstream.to("/lib")[0].Header
	equal(t, header.Get("Authorization")+" "+header.Get("X-Team"), "Bearer planted-token blue")
	c.get("/api/v1/export").omits("planted", "npx")
	c.importServers(text, jsonvalue.Object{"TEAM_ID": "red"}).has("added.#", "0").says("already")
	c.importServers(`{"mcpServers": {"a": {"url": "${API}/a"}, "b": {"url": "ftp://b"}}}`, nil).is(422).says("b: url")
	c.get("/api/v1/mcp_servers").has("items.#", "1")
	c.importServers(`{"mcpServers": planted}`, nil).is(422).says("line 1").omits("planted")
	c.newKey(`"scopes":["read"]`).importServers(text, nil).is(403)
}

func TestAddingAServerFromARegistry(t *testing.T) {
	c := quick(t, "")
	c.get("/api/v1/mcp_registry").has("off", "true")
	c.options.MCPRegistry = c.upstream.URL + "/registry/"
	c.restart()
	newLibrary(c.upstream, "/acme/mcp", overNewest)
	c.upstream.publish("/registry/v0.1/servers", `{"metadata":{"nextCursor":"next"},"servers":[
		{"server":{"name":"com.example/local","packages":[{}]}}, {"server":7},
		{"server":{"name":"com.example/old","remotes":[{"url":"x"}]},"_meta":{"io.modelcontextprotocol.registry/official":{"status":"deleted"}}},
		{"server":{"name":"com.example/notes-mcp","description":"Notes","remotes":[{"type":"sse","url":"${API}/sse"},
			{"type":"streamable-http","url":"${API}/{tenant}/mcp","variables":{"tenant":{"description":"Your company"}},"headers":[
				{"name":"Authorization","value":"Bearer {api_key}","description":"From your settings"},{"name":"X-Trace"}]}]}}]}`)
	found := c.get("/api/v1/mcp_registry?q=a%26b").has("items.*.name", "com.example/notes-mcp").has("next_cursor", "next")
	c.upstream.got("/registry/v0.1/servers?limit=100&search=a%26b&version=latest", 1)
	c.importServers(found.text("items.0.text"), nil).has("missing.*.name", "TENANT API_KEY X_TRACE").says("Your company", "From your settings")
	c.importServers(found.text("items.0.text"), jsonvalue.Object{
		"TENANT": "acme", "API_KEY": "planted-key", "X_TRACE": "",
	}).has("added.*", "notes")
	c.post("/api/v1/mcp_servers/notes/discover", `{}`).says("search")
	header := c.upstream.to("/acme")[0].Header
	equal(t, header.Get("Authorization"), "Bearer planted-key")
	equal(t, len(header.Values("X-Trace")), 0)
}
