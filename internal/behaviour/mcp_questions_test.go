package behaviour_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

func (c *crib) answer(call reply, body string) reply {
	c.t.Helper()
	return c.post("/api/v1/questions/"+call.text("question.id")+"/answer", body)
}

const windowSeat, seated = `{"action":"accept","content":{"seat":"window"}}`, "accept map[meal:true seat:window]"

// prompting answers an approval or a question about a seat, and notes what it was shown.
func prompting(action string, shown *[]string) *mcp.ClientOptions {
	return &mcp.ClientOptions{ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		if *shown = append(*shown, strings.Fields(r.Params.Message)[0]); strings.Contains(r.Params.Message, "seat") {
			return &mcp.ElicitResult{Action: action, Content: map[string]any{"seat": "window"}}, nil
		}
		return &mcp.ElicitResult{Action: action}, nil
	}}
}

func TestAServersQuestionReachesAnMCPClient(t *testing.T) {
	eachPairing(t, ", controls: {approval: user}", func(t *testing.T, c *crib, _ *mcp.Server, revision string) {
		var shown []string
		book := func(options *mcp.ClientOptions) string {
			return got(c.connectAs(revision, options).CallTool(t.Context(), &mcp.CallToolParams{Name: "book"}))
		}
		contains(t, book(prompting("accept", &shown)), seated)
		contains(t, book(prompting("decline", &shown)), "User has denied")
		contains(t, book(prompting("cancel", &shown)), "waiting for user approval")
		equal(t, fmt.Sprint(shown), "[Do Which Do Do]")

		// Approved elsewhere, the call asks while no client is there. One that cannot ask its user dismisses the question.
		asking := c.newKey(`"scopes":["approve"]`).decide(c.get("/api/v1/approvals").text("items.0.id"), "approve").has("question.status", "open")
		c.answer(asking, windowSeat).is(403)
		c.rpc("tools/call", `{"name":"toolcrib_outcome","arguments":{"call":"`+asking.text("id")+`"}}`).
			has("result.content.0.text", "cancel map[]")
	})
}

func TestAServersQuestionIsAnsweredOverREST(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		c, _ := withLibrary(t, db, overSessions, ", output: {redact: [email]}")
		ann := c.newKey(`"user":{"id":"ann"}`)
		call := ann.call("book", `{}`).is(202).has("status", "pending").
			has("question.message", "Which seat, [email]?").has("question.server", "lib")
		c.newKey(`"user":{"id":"bob"}`).answer(call, windowSeat).is(404)
		c.newKey(`"scopes":["call"]`).answer(call, windowSeat).is(404)
		ann.answer(call, `{"action":"accept","content":{"seat":"roof"}}`).is(422).says("seat")
		ann.answer(call, `{"action":"maybe"}`).is(422)
		ann.answer(call, windowSeat).succeeded().has("content", seated).has("question.status", "accept").has("attempts", "1")
		ann.answer(call, windowSeat).is(409)
		ann.answer(ann.call("book", `{}`), `{"action":"decline","content":{"seat":"aisle"}}`).has("content", "decline map[]")

		call = ann.call("book", `{}`)
		ann.post("/api/v1/calls/"+call.text("id")+"/cancel", "").failed("CANCELLED")
		ann.answer(call, windowSeat).is(409)

		c.apply(`
tools: [{name: trip, type: workflow}, {name: peek, safety: safe_read, mcp: {server: lib, tool: book}, controls: {cache: {ttl: 1h}}}]
workflows: [{name: trip, steps: [{name: one, tool: book}, {name: two, tool: peek}], output: steps.one + " and " + steps.two}]
agents: [{name: a, tools: [trip, peek]}]`).is(200)
		first := ann.call("trip", `{}`)
		ann.answer(first, windowSeat).succeeded()
		var second reply
		eventually(t, "the second step's question", func() bool {
			second = ann.get("/api/v1/calls/" + first.text("id"))
			return second.text("question.status") == "open"
		})
		ann.answer(second, `{"action":"cancel"}`).succeeded()
		ann.outcome(first).has("content", seated+" and cancel map[]")
		ann.call("peek", `{}`).has("question.status", "open")
	})
}

func TestAServersQuestionReachesAVisitor(t *testing.T) {
	t.Parallel()
	c := startChat(t, storetest.SQLite(t), model.Compatible,
		`apps: [{name: shop, agent: a, public_key: pk_test, origins: ["https://shop.example.com"]}]`, "tools: []")
	newLibrary(c.upstream, "/lib", overNewest)
	c.apply(wholeLibrary + "agents: [{name: a, model: {provider: p, name: m}, tools: [{mcp_server: lib}]}]").is(200)
	c.replies(uses("book 1"), says("Booked."))
	page := c.anonymous("one")
	sent := page.write("Book it.")
	question := widget + "/questions/" + strings.TrimSpace(page.feed(`"waiting"`).
		says("Which seat", "window").text("*.approvals.0.question.id"))
	c.anonymous("two").post(question, windowSeat).is(404)
	page.post(question, windowSeat).is(204)
	c.trace(sent).has("reply", "Booked.").has("calls.0.content", seated)
}

func TestAnOlderClientIsPromptedWhicheverReplicaGetsItsAnswer(t *testing.T) {
	t.Parallel()
	a, _ := withLibrary(t, storetest.Postgres(t), overSessions, ", controls: {approval: user}")
	b := a.replica()
	a.rpc("tools/list", `{}`).says("book")
	// Calls go to one replica, and everything else to the other.
	balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		body := string(must(io.ReadAll(r.In.Body)))
		r.Out.Body = io.NopCloser(strings.NewReader(body))
		r.SetURL(must(url.Parse(map[bool]string{true: a.URL, false: b.URL}[strings.Contains(body, "tools/call")])))
	}})
	t.Cleanup(balancer.Close)
	var shown []string
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, prompting("accept", &shown)).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: balancer.URL + "/mcp/a", HTTPClient: &http.Client{Transport: bearer(a.key)}},
		&mcp.ClientSessionOptions{ProtocolVersion: revisions[1]}))
	defer func() { _ = session.Close() }()
	contains(t, got(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "book"})), seated)
	equal(t, fmt.Sprint(shown), "[Do Which]")

	b.answer(a.decide(a.call("book", `{}`).asks("user"), "approve"), windowSeat).has("content", seated)
}

func TestAPromptIsAnsweredOnlyInItsOwnSession(t *testing.T) {
	c := quick(t, gated)
	session := c.rpc("initialize", `{"capabilities":{"elicitation":{}}}`).header.Get("Mcp-Session-Id")
	client := c.with("Mcp-Session-Id", session).with("Accept", "text/event-stream")
	response := must(client.open("POST", "/mcp/a",
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"send","arguments":{"id":"1"}}}`))
	defer response.Body.Close()
	events := bufio.NewReader(response.Body)
	asked := reply{t: t, body: strings.TrimPrefix(must(events.ReadString('\n')), "data: ")}.has("method", "elicitation/create")
	accept := `{"jsonrpc":"2.0","id":"` + asked.text("id") + `","result":{"action":"accept"}}`
	c.with("Mcp-Session-Id", "other.form").post("/mcp/a", accept).is(202)
	c.newKey(`"scopes":["call"]`).with("Mcp-Session-Id", session).post("/mcp/a", accept).is(202)

	// A decision in the dashboard takes the prompt back.
	c.newKey(`"scopes":["approve"]`).decide(c.get("/api/v1/approvals").text("items.0.id"), "deny")
	reply{t: t, body: string(must(io.ReadAll(events)))}.says("notifications/cancelled", "User has denied")
	c.upstream.got("/send", 0)
}

func TestATaskOfTheNewestRevisionIsSeenThrough(t *testing.T) {
	c := quick(t, "")
	mock := newMCPMock(c.upstream, stateless)
	mock.tools = []string{"task"}
	var polls atomic.Int32
	mock.admit = func(w http.ResponseWriter, r *http.Request) bool {
		requests, state := c.upstream.to("/mcp"), `"status":"working","pollIntervalMs":1`
		switch method := r.Header.Get("Mcp-Method"); {
		case !strings.HasPrefix(method, "tasks/"):
			return true
		case strings.Contains(fmt.Sprint(requests), `"inputResponses":{"seat":{"action":"accept"`):
			state = `"status":"completed","result":{"content":[{"type":"text","text":"Done with ` + r.Header.Get("Mcp-Name") + `"}]}`
		case polls.Add(1) > 1:
			state = `"status":"input_required","inputRequests":{"seat":{"method":"elicitation/create","params":{"message":"Which?"}}}`
		}
		id := reply{t: t, body: requests[len(requests)-1].Body}.text("id")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"taskId":"t1",%s}}`, id, state)
		return false
	}
	c.apply("mcp_servers: [{name: docs, url: \"${API}/mcp\"}]\nagents: [{name: a, tools: [{mcp_server: docs}]}]").is(200)
	c.answer(c.call("task", `{}`).has("question.message", "Which?"), `{"action":"accept"}`).has("content", "Done with t1")
}
