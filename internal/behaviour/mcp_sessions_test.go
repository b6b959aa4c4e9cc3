package behaviour_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// withStatefulServer governs a real MCP server that counts calls for each session, and says whatever it is asked to.
func withStatefulServer(t *testing.T, settings string) *crib {
	c := quick(t, "")
	var mu sync.Mutex
	baskets := map[*mcp.ServerSession]int{}
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	type request = mcp.CallToolRequest
	anything := jsonvalue.Raw(`{"type":"object","additionalProperties":true}`)
	server.AddTool(&mcp.Tool{Name: "add", InputSchema: anything}, func(_ context.Context, r *request) (*mcp.CallToolResult, error) {
		mu.Lock()
		defer mu.Unlock()
		baskets[r.Session]++
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(baskets[r.Session])}}}, nil
	})
	server.AddTool(&mcp.Tool{Name: "say", InputSchema: anything}, func(_ context.Context, r *request) (*mcp.CallToolResult, error) {
		result := new(mcp.CallToolResult)
		return result, result.UnmarshalJSON(r.Params.Arguments)
	})
	c.upstream.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	c.apply(`
mcp_servers: [{name: shop, url: "${API}/mcp"` + settings + `}]
tools:
  - {name: add, mcp: {server: shop}}
  - {name: say, mcp: {server: shop}}
  - {name: picked, mcp: {server: shop, tool: say}, output: {fields: [size]}}
agents: [{name: a, tools: [add, say, picked]}]`).is(200)
	return c
}

func TestEachUserHasTheirOwnMCPSession(t *testing.T) {
	c := withStatefulServer(t, "")
	// First calls that come at once still find one session.
	counts := together(4, func(i int) string { return c.call("add", fmt.Sprintf(`{"i":%d}`, i), user("u1")).text("content") })
	equal(t, len(counts), 4)
	c.call("add", `{}`, user("u2")).has("content", "1")
	c.call("add", `{}`).has("content", "1")
	c.call("add", `{}`, user("u1")).has("content", "5")
}

func TestASharedMCPServerHasOneSession(t *testing.T) {
	c := withStatefulServer(t, ", shared: true")
	c.call("add", `{}`, user("u1")).has("content", "1")
	c.call("add", `{}`, user("u2")).has("content", "2")
}

func TestAllThatAnMCPServerSaysIsKeptOnce(t *testing.T) {
	c := withStatefulServer(t, "")
	result := func(structured string, texts ...string) string {
		content := []jsonvalue.Object{}
		for _, text := range texts {
			content = append(content, jsonvalue.Object{"type": "text", "text": text})
		}
		return fmt.Sprintf(`{"structuredContent":%s,"content":%s}`, structured, jsonvalue.Encode(content))
	}
	for said, want := range map[string]string{
		result(`{"size":5}`, "Hello"):                       `{"size":5,"_text":"Hello"}`,
		result(`{"a":1,"b":2}`, "{\n \"b\": 2, \"a\": 1 }"): `{"a":1,"b":2}`,
		result(`{"content":"Hello"}`, "Hello", "Bye"):       `{"content":"Hello","_text":"Bye"}`,
		result(`{"result":[{"a":1},"b"]}`, `{"a": 1}`, "b"): `{"result":[{"a":1},"b"]}`,
	} {
		c.call("say", said).succeeded().has("content", want)
	}
	c.call("picked", result(`{"size":5}`, "Hello")).has("content", `{"size":5}`)
	c.call("say", `{"isError":true,"content":[],"structuredContent":{"why":"Sold out"}}`).failed("UPSTREAM_ERROR").has("error.message",
		`MCP server shop: the tool reported an error: {"why":"Sold out"}`)
}

func TestAnMCPAnswerThatIsNoResultLeavesAWriteInDoubt(t *testing.T) {
	c := quick(t, "")
	mock := newMCPMock(c.upstream, stateless)
	mock.tools = []string{"task", "nothing"}
	c.apply(`
mcp_servers: [{name: docs, url: "${API}/mcp"}]
tools: [{name: task, mcp: {server: docs}}, {name: nothing, mcp: {server: docs}}]
agents: [{name: a, tools: [task, nothing]}]`).is(200)
	c.call("task", `{}`).failed("OUTCOME_UNKNOWN")
	c.call("nothing", `{}`).failed("OUTCOME_UNKNOWN")
}
