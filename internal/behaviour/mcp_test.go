package behaviour_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// rpc sends one request as a client of revision 2025-06-18 does.
func (c *crib) rpc(method, params string) reply {
	c.t.Helper()
	return c.with("Content-Type", "application/json").
		with("Accept", "application/json, text/event-stream").with("Mcp-Protocol-Version", "2025-06-18").
		post("/mcp/a", `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+params+`}`)
}

// asking sends requests as a client of revision 2026-07-28 with some capabilities does.
func (c *crib) asking(capabilities string) func(method, params string) reply {
	return func(method, params string) reply {
		c.t.Helper()
		meta := `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` +
			capabilities + `}`
		if params != `{}` {
			meta += ","
		}
		return c.with("Mcp-Protocol-Version", "2026-07-28").with("Mcp-Method", method).with("Mcp-Name", reply{t: c.t, body: params}.text("name")).
			post("/mcp/a", `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+meta+params[1:]+`}`)
	}
}

// answering is the params with which a call is repeated after it asked for input.
func answering(call string, asked reply, answer string) string {
	return fmt.Sprintf(`{%s,"requestState":%q,"inputResponses":{"toolcrib":%s}}`, call, asked.text("result.requestState"), answer)
}

// connect returns a session of the Go SDK's client.
func (c *crib) connect(options *mcp.ClientOptions) *mcp.ClientSession {
	c.t.Helper()
	return c.connectAs("", options)
}

func (c *crib) connectAs(revision string, options *mcp.ClientOptions) *mcp.ClientSession {
	c.t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(c.t.Context(),
		&mcp.StreamableClientTransport{Endpoint: c.URL + "/mcp/a", HTTPClient: &http.Client{Transport: bearer(c.key)}},
		&mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestTheNewestMCPRevision(t *testing.T) {
	c := quick(t, shop)
	session := c.newKey(`"user":{"id":"u"}`).connect(nil)
	equal(t, session.InitializeResult().ProtocolVersion, "2026-07-28")
	list, err := session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, list.CacheScope, "private")
	equal(t, list.Tools[0].Name, "order")
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "order", Arguments: map[string]string{"id": "7"}})
	if err != nil || result.IsError || !strings.Contains(result.Content[0].(*mcp.TextContent).Text, "/customers/u/orders/7") {
		t.Fatalf("%+v, %v", result, err)
	}
	c.get("/api/v1/calls").has("items.0.channel", "mcp")
}

func TestOlderMCPRevisions(t *testing.T) {
	c := quick(t, shop)
	c.rpc("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`).
		has("result.protocolVersion", "2025-06-18")
	c.rpc("tools/list", `{}`).has("result.tools.*.name", "note coupon tool_history").
		has("result.tools.*.annotations.readOnlyHint", "false true true")
	c.with("Toolcrib-User", "u").rpc("tools/list", `{}`).has("result.tools.0.name", "order")
	c.upstream.answer("/notes", 200, `{"n":1234567890123456789}`)
	c.rpc("tools/call", `{"name":"note","arguments":{"n":1234567890123456789}}`).has("result.structuredContent.n", "1234567890123456789")
	equal(t, c.upstream.got("/notes", 1)[0].Body, `{"n":1234567890123456789}`)
	c.rpc("tools/call", `{"name":"note","arguments":{"n":"x"}}`).has("result.isError", "true").says("INVALID_ARGUMENTS")
	c.rpc("tools/call", `{"name":"note","arguments":{"n":1,"n":2}}`).says("duplicate")
	c.rpc("tools/call", `{"name":"gone"}`).has("error.code", "-32602")
	c.rpc("tools/call", `null`).says("error")
	c.as("").rpc("tools/list", `{}`).is(401)
	c.with("Origin", "https://elsewhere.example").rpc("tools/list", `{}`).is(403)
}

func TestAModelCannotApproveItsOwnCallOverMCP(t *testing.T) {
	c := quick(t, gated)
	c.rpc("tools/list", `{}`).has("result.tools.2.annotations.destructiveHint", "true").says("toolcrib_outcome")
	waiting := c.rpc("tools/call", `{"name":"send","arguments":{"id":"1"}}`).says("has not run", c.URL+"/approve/approval_")
	approval := c.get("/api/v1/approvals").text("items.0.id")
	c.decide(approval, "approve").is(403)
	c.upstream.got("/", 0)
	c.newKey(`"scopes":["approve"]`).decide(approval, "approve").succeeded()

	outcome := `{"name":"toolcrib_outcome","arguments":{"call":"` + regexp.MustCompile(`call_\w+`).FindString(waiting.body) + `"}}`
	c.rpc("tools/call", outcome).says("/send/1")
	c.newKey(`"scopes":["call"]`).rpc("tools/call", outcome).has("result.isError", "true").omits("/send/1")
}

func TestWhatIsNotAnMCPRequest(t *testing.T) {
	c := quick(t, shop)
	const ping = `{"jsonrpc":"2.0","id":` + large + `,"method":"ping"}`
	for body, code := range map[string]string{
		``: "-32700", `{"jsonrpc":`: "-32700", `{"id":1,"method":"ping"}`: "-32600",
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`: "-32600", `[]`: "-32600",
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":7}}`: "-32602",
	} {
		c.post("/mcp/a", body).is(400).has("error.code", code)
	}
	c.post("/mcp/a", `{"jsonrpc":"2.0","method":"notifications/initialized"}`).is(202)
	c.post("/mcp/a", `[`+ping+`,{"jsonrpc":"2.0","method":"notifications/initialized"},`+ping+`]`).has("*.id", large+" "+large)
	c.with("Mcp-Protocol-Version", "2025-06-18").post("/mcp/a", `[`+ping+`]`).is(400)
	c.with("Mcp-Protocol-Version", "2099-01-01").post("/mcp/a", ping).is(400).has("error.data.supported.0", "2026-07-28")
	c.post("/mcp/a", strings.Repeat(" ", 4<<20)+ping).is(413)
	c.rpc("initialize", `{"protocolVersion":"1999"}`).has("result.protocolVersion", "2025-11-25")
	c.rpc("prompts/list", `{}`).is(200).has("error.code", "-32601")
	c.rpc("tools/list", `{"cursor":"x"}`).has("error.code", "-32602")
	c.get("/mcp/a").is(405)
	c.post("/mcp/nobody", ping).is(404)
	c.newKey(`"scopes":["read"]`).post("/mcp/a", ping).is(403)
	c.post("/mcp/default/a", ping).is(200)
	c.post("/mcp/another/a", ping).is(403)
}

func TestAnAgentWithSelectionOffersAShortList(t *testing.T) {
	c := quick(t, `
tools:
  - {name: hours, http: {url: "${API}/hours"}}
  - {name: invoice, description: Finds an invoice., http: {url: "${API}/invoices/{id}"}}
  - {name: void, description: Voids an invoice., http: {method: POST, url: "${API}/void"}}
agents: [{name: a, selection: {mode: hybrid}, tools: [{name: hours, pinned: true}, invoice, void]}]`)
	list := func() {
		c.rpc("tools/list", `{}`).has("result.tools.*.name", "hours search_tools tool_history toolcrib_call_read toolcrib_call_write").
			has("result.tools.*.annotations.readOnlyHint", "true true true true false")
	}
	relay := func(through, arguments string) reply {
		return c.rpc("tools/call", `{"name":"toolcrib_call_`+through+`","arguments":`+arguments+`}`)
	}
	list()
	c.rpc("tools/call", `{"name":"search_tools","arguments":{"query":"void"}}`).
		has("result.structuredContent.tools.0.call_with", "toolcrib_call_write")
	list()
	relay("read", `{"tool":"void"}`).has("result.isError", "true").says("toolcrib_call_write")
	relay("read", `{"tool":"nothing"}`).has("result.isError", "true").says("TOOL_NOT_FOUND")
	relay("read", `{"name":"invoice"}`).has("result.isError", "true").says("INVALID_ARGUMENTS")
	c.upstream.got("/", 0)
	relay("read", `{"tool":"invoice","arguments":{"id":"7"}}`).says("/invoices/7")
	relay("write", `{"tool":"void"}`).says("/void")
	c.get("/api/v1/calls?status=succeeded").has("items.*.tool", "void invoice search_tools")
}

func TestALongListOfToolsIsPaged(t *testing.T) {
	var config strings.Builder
	for i := range 1001 {
		fmt.Fprintf(&config, "  - {name: t%d, toolbox: all, http: {url: \"${API}\"}}\n", i)
	}
	c := quick(t, "tools:\n"+config.String()+"agents: [{name: a, tools: [{toolbox: all}]}]")
	next := c.rpc("tools/list", `{}`).has("result.tools.#", "1000").text("result.nextCursor")
	c.rpc("tools/list", `{"cursor":"`+next+`"}`).has("result.tools.#", "2").has("result.nextCursor", "")
}

func TestAnMCPClientAsksItsUserToApprove(t *testing.T) {
	c := quick(t, gated)
	var shown string
	result, err := c.connect(
		&mcp.ClientOptions{ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			shown = request.Params.Message
			return &mcp.ElicitResult{Action: "accept"}, nil
		}}).CallTool(t.Context(), &mcp.CallToolParams{Name: "send", Arguments: map[string]string{"id": "first"}})
	if err != nil || result.IsError {
		t.Fatalf("%+v, %v", result, err)
	}
	contains(t, shown, "id: first")
	c.upstream.got("/send/first", 1)

	ask := c.asking(`{"elicitation":{}}`)
	const call, accept = `"name":"send","arguments":{"id":"2"}`, `{"action":"accept"}`
	asked := ask("tools/call", "{"+call+"}").has("result.resultType", "input_required")
	ask("tools/call", answering(`"name":"send","arguments":{"id":"3"}`, asked, accept)).has("error.code", "-32602")
	c.newKey(`"scopes":["call"]`).asking(`{"elicitation":{}}`)("tools/call", answering(call, asked, accept)).has("error.code", "-32602")
	ask("tools/call", `{`+call+`,"inputResponses":{"toolcrib":`+accept+`}}`).has("result.resultType", "input_required")
	ask("tools/call", answering(call, asked, `{"action":"cancel"}`)).says("has not run")
	ask("tools/call", answering(call, asked, `{"action":"decline"}`)).says("User has denied")
	ask("tools/call", answering(call, asked, accept)).says("User has denied")
	c.upstream.got("/send/2", 0)

	// Staff are never asked through the client, and neither is a user whose client cannot ask.
	ask("tools/call", `{"name":"refund","arguments":{"amount":51}}`).has("result.resultType", "complete").says("toolcrib_outcome")
	c.asking(`{}`)("tools/call", "{"+call+"}").has("result.resultType", "complete").says("toolcrib_outcome")
	const both = `"name":"both"`
	ask("tools/call", answering(both, ask("tools/call", "{"+both+"}"), accept)).has("result.resultType", "complete").says("toolcrib_outcome")
	c.upstream.got("/", 1)

	ask = c.with("Toolcrib-User", "u").asking(`{"elicitation":{}}`)
	ask("tools/call", answering(call, ask("tools/call", "{"+call+"}"), `{"action":"accept","content":{"remember":true}}`)).says("/send/2")
	ask("tools/call", `{"name":"send","arguments":{"id":"4"}}`).says("/send/4")
}

func TestAnMCPClientAsksAboutEachStepOfAWorkflow(t *testing.T) {
	c := quick(t, `
tools:
  - {name: send, http: {method: POST, url: "${API}/send/{id}"}, controls: {approval: user}}
  - {name: twice, type: workflow}
workflows:
  - name: twice
    steps: [{name: one, tool: send, inputs: {id: '"first"'}}, {name: two, tool: send, inputs: {id: '"second"'}}]
    output: '"both are sent"'
agents: [{name: a, tools: [twice]}]`)
	ask := c.asking(`{"elicitation":{}}`)
	const call, accept = `"name":"twice"`, `{"action":"accept"}`
	first := ask("tools/call", "{"+call+"}").says("input_required", "id: first")
	c.decide(c.get("/api/v1/approvals").text("items.0.id"), "approve").is(403)
	second := ask("tools/call", answering(call, first, accept)).says("input_required", "id: second")
	// The first answer, sent again, does not approve the second step.
	ask("tools/call", answering(call, first, accept)).says("input_required", "id: second")
	c.upstream.got("/send", 1)
	ask("tools/call", answering(call, second, accept)).has("result.content.0.text", "both are sent")
	c.upstream.got("/send", 2)
}

func TestAWriteThatIsSentAgainOverMCPRunsOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c := start(t, db, shop)
		release := make(chan struct{})
		c.upstream.HandleFunc("/notes", func(w http.ResponseWriter, _ *http.Request) {
			<-release
			_, _ = fmt.Fprint(w, "note ", len(c.upstream.to("/notes")))
		})
		ctx, hangUp := context.WithCancel(t.Context())
		session, gone := c.connect(nil), make(chan error)
		go func() {
			_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "note", Arguments: map[string]int{"n": 1, "data": 2}})
			gone <- err
		}()
		c.upstream.await("/notes", 1)
		hangUp()
		equal(t, <-gone != nil, true)

		// The second try is broken off too, while the first is unfinished.
		ctx, hangUp = context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer hangUp()
		_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "note", Arguments: map[string]int{"n": 1, "data": 2}})
		equal(t, err != nil, true)
		c.get("/api/v1/calls").has("items.*.status", "running")
		close(release)
		c.outcome(reply{t: t, body: c.get("/api/v1/calls").text("items.0")}).succeeded()
		c.restart()

		const again = `{"name":"note","arguments":{"n":1,"data":2}}`
		c.rpc("tools/call", again).says("note 1")
		c.rpc("tools/call", again).says("note 2")
		c.rpc("tools/call", again).says("note 3")
	})
}

func TestAnUndeliveredAnswerStandsInForAQuarterOfAnHourOnly(t *testing.T) {
	c := quick(t, shop)
	release := make(chan struct{})
	c.upstream.HandleFunc("/notes", func(w http.ResponseWriter, _ *http.Request) {
		<-release
		_, _ = fmt.Fprint(w, "note ", len(c.upstream.to("/notes")))
	})
	ctx, hangUp := context.WithCancel(t.Context())
	var client sync.WaitGroup
	session := c.connect(nil)
	client.Go(func() {
		_, _ = session.CallTool(ctx, &mcp.CallToolParams{Name: "note", Arguments: map[string]int{"n": 1}})
	})
	c.upstream.await("/notes", 1)
	hangUp()
	client.Wait()
	time.Sleep(300 * time.Millisecond) // for the server to notice
	close(release)
	first := c.outcome(reply{t: t, body: c.get("/api/v1/calls").text("items.0")}).succeeded()
	c.kill()

	db := must(store.Open(t.Context(), store.Location{Folder: c.options.Data}))
	row := must(db.Call("default", first.text("id")))
	row.CreatedAt = row.CreatedAt.Add(-16 * time.Minute)
	equal(t, errors.Join(db.Write(t.Context(), func(tx *store.Tx) error { return tx.SaveCall(row) }), db.Close()), nil)
	c.boot()
	c.rpc("tools/call", `{"name":"note","arguments":{"n":1}}`).says("note 2")
}
