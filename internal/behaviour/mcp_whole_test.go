//nolint:staticcheck // Logging is deprecated in the newest revision, and servers still use it.
package behaviour_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/model/modeltest"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

func TestAWholeMCPServerIsPassedOnUnderItsControls(t *testing.T) {
	eachPairing(t, ", output: {redact: [email]}", func(t *testing.T, c *crib, library *mcp.Server, revision string) {
		ctx, heard := t.Context(), make(chan string, 10)
		session := c.connectAs(revision, &mcp.ClientOptions{
			LoggingMessageHandler: func(_ context.Context, r *mcp.LoggingMessageRequest) {
				heard <- fmt.Sprint(r.Params.Level, " ", r.Params.Data)
			},
			ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { heard <- r.Params.Message },
			ResourceUpdatedHandler:      func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { heard <- r.Params.URI },
		})
		equal(t, session.InitializeResult().Instructions, "Search before you book.")
		c.rpc("tools/list", `{}`).has("result.tools.*.name", "book index search tool_history")
		contains(t, got(session.ListResources(ctx, nil)), "doc://lib/guide")
		contains(t, got(session.ListResourceTemplates(ctx, nil)), "doc://lib/pages/{n}")
		contains(t, got(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "doc://lib/pages/7"})), "pages/7 by [email]")
		contains(t, got(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "doc://none"})), "error: ")
		contains(t, got(session.ListPrompts(ctx, nil)), `"arguments":[{"name":"who","required":true}]`)
		greeting := got(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "greet", Arguments: map[string]string{"who": "bob@example.com"}}))
		contains(t, greeting, `Greet [email]"},"role":"user"`)
		contains(t, greeting, `Hello"},"role":"assistant"`)
		contains(t, got(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "greet"})), "INVALID_ARGUMENTS")
		contains(t, got(session.Complete(ctx, &mcp.CompleteParams{
			Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "greet"}, Argument: mcp.CompleteParamsArgument{Name: "who", Value: "an"},
		})), `"values":["[email]"]`)
		c.get("/api/v1/calls?status=succeeded").has("items.*.tool", "lib_prompt_greet lib_resources").has("items.*.safety", "safe_read safe_read")

		meta := mcp.Meta{"progressToken": "p"}
		if revision == revisions[0] {
			meta["io.modelcontextprotocol/logLevel"] = "warning"
		} else {
			equal(t, session.SetLoggingLevel(ctx, &mcp.SetLoggingLevelParams{Level: "warning"}), nil)
		}
		contains(t, got(session.CallTool(ctx, &mcp.CallToolParams{Name: "index", Meta: meta})), "Indexed")
		equal(t, <-heard+", "+<-heard, "error Reached [email], At [email]")

		equal(t, session.Subscribe(ctx, &mcp.SubscribeParams{URI: "doc://lib/guide"}), nil)
		eventually(t, "news of the resource", func() bool {
			for _, uri := range []string{"doc://lib/pay", "doc://lib/guide"} {
				equal(t, library.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: uri}), nil)
			}
			return len(heard) > 0
		})
		equal(t, <-heard, "doc://lib/guide")
	})
}

func TestReadingAResourceIsGoverned(t *testing.T) {
	t.Parallel()
	c, _ := withLibrary(t, storetest.SQLite(t), overNewest, "")
	read := func(uri string) reply { return c.rpc("resources/read", `{"uri":"doc://lib/`+uri+`"}`) }
	read("guide").has("result.contents.0.mimeType", "text/markdown").has("result.cacheScope", "private")
	c.apply(`
tools:
  - name: lib_resources
    mcp: {server: lib, resources: true}
    output: {labels: [untrusted]}
    controls:
      rules: [{when: "args.uri.endsWith('/pay')", then: deny, reason: Not for agents}]
      limits: [{per: agent, max: 1, window: 1h}]`).is(200)
	read("pay").says("POLICY_DENIED", "Not for agents").omits("ann@")
	c.with("Mcp-Session-Id", "s").rpc("resources/subscribe", `{"uri":"doc://lib/pay"}`).has("error.code", "-32002")
	c.rpc("tools/call", `{"name":"search"}`).says("search {}")
	read("guide").says("ann@")
	read("guide").says("RATE_LIMITED")
	c.rpc("tools/call", `{"name":"search"}`).says("waiting for user approval")
}

func TestWhatAWholeServerAddsStaysOffUntilAccepted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db storetest.Database) {
		const config = wholeLibrary + "tools: []\nagents: [{name: a, tools: [{mcp_server: lib}]}]"
		c, library := withLibrary(t, db, overNewest, "")
		c.call("search", `{}`).succeeded()
		seen := c.post("/api/v1/mcp_servers/lib/discover", `{}`).has("others.*.suggested_name", "lib_prompt_greet lib_resources").text("digest")
		addEcho(library, "burn", `{"type":"object"}`)
		library.AddPrompt(&mcp.Prompt{Name: "later"}, nil)
		c.restart()
		c.apply(config, "prune=true").has("changes", "[]")
		c.post("/api/v1/apply", c.get("/api/v1/export").body).has("changes", "[]")
		c.call("burn", `{}`).failed("TOOL_NOT_FOUND")
		c.rpc("prompts/list", `{}`).has("result.prompts.*.name", "greet")

		c.post("/api/v1/mcp_servers/lib/accept", `{"digest":"`+seen+`"}`).is(409)
		c.newKey(`"scopes":["call"]`).post("/api/v1/mcp_servers/lib/accept", `{}`).is(403)
		c.post("/api/v1/mcp_servers/lib/accept", `{}`).has("changes.*.name", "burn lib_prompt_later")
		c.call("burn", `{}`).succeeded()
		c.rpc("prompts/list", `{}`).has("result.prompts.*.name", "greet later")

		c.put("/api/v1/mcp_servers/lib", `{"name":"shelf","url":"${API}/lib"}`).is(200)
		c.delete("/api/v1/tools/index").is(204)
		c.get("/api/v1/agents/a").has("tools.*.mcp_server", "shelf")
		c.rpc("tools/list", `{}`).has("result.tools.*.name", "book burn search tool_history")
		c.apply("mcp_servers: []\nagents: [{name: a}]", "prune=true").is(200)
		c.get("/api/v1/tools").has("items.#", "0")
	})
}

func TestClashingNamesGetTheirServersPrefix(t *testing.T) {
	c := quick(t, "")
	addEcho(newLibrary(c.upstream, "/east", overNewest), "only_east", `{"type":"object"}`)
	addEcho(newLibrary(c.upstream, "/west", overSessions), "mine", `{"type":"object"}`)
	c.apply(`
mcp_servers: [{name: east, url: "${API}/east"}, {name: west, url: "${API}/west"}]
tools:
  - {name: mine, http: {url: "${API}/mine"}}
  - {name: careful, mcp: {server: west, tool: search}}
agents:
  - name: a
    tools:
      - {mcp_server: east, only: ["only_*", search, greet, guide, page]}
      - {mcp_server: west, except: [book, index, payroll]}
      - {name: careful, controls: {approval: staff}}`).is(200)
	c.rpc("tools/list", `{}`).has("result.tools.*.name", "east_search only_east west_mine careful tool_history toolcrib_outcome")
	c.rpc("prompts/list", `{}`).has("result.prompts.*.name", "east_greet west_greet")
	c.rpc("resources/list", `{}`).has("result.resources.*.uri", "doc://east/guide doc://west/guide")
	c.rpc("initialize", `{}`).says("The MCP server east says", "The MCP server west says")
	for uri, want := range map[string]string{
		"east/pages/1": "/east doc", "west/guide": "/west doc", "east/pay": "no such", "west/pay": "no such",
	} {
		c.rpc("resources/read", `{"uri":"doc://`+uri+`"}`).says(want)
	}
	c.call("west_resources", `{"uri":"doc://west/pay"}`).failed("INVALID_ARGUMENTS")
	for entry, want := range map[string]string{
		`{mcp_server: est}`: "east", `{mcp_server: east, only: ["["]}`: "only[0]", `{name: mine, only: [x]}`: "go with mcp_server",
		`{mcp_server: east, inputs: {a: 1}}`: "inputs", `{mcp_server: east, controls: {rules: [{when: "(", then: deny}]}}`: "rules[0].when",
	} {
		c.apply("agents: [{name: b, tools: [" + entry + "]}]").is(422).says(want)
	}
}

func TestAnAgentReadsAServersResourcesAndInstructions(t *testing.T) {
	t.Parallel()
	c := startChat(t, storetest.SQLite(t), model.Compatible, "", "tools: []")
	newLibrary(c.upstream, "/lib", overSessions)
	c.apply(wholeLibrary + "agents: [{name: a, model: {provider: p, name: m}, tools: [{mcp_server: lib}]}]").is(200)
	reading := func(uri string) modeltest.Reply {
		return modeltest.Reply{Calls: []model.Call{{Name: "lib_resources", Arguments: `{"uri":"` + uri + `"}`}}}
	}
	c.replies(reading(""), reading("doc://lib/guide"), says("Read."))
	run := c.say("Read the guide").has("reply", "Read.").has("bound.*", "book index lib_resources search tool_history")
	contains(t, run.text("calls.0.content"), "doc://lib/pages/{n}")
	run.has("calls.1.content", "/lib doc://lib/guide by ann@example.com")
	contains(t, c.lastRequest().System, "Search before you book.")
}

func TestAnMCPServersSchemasAndHeaders(t *testing.T) {
	c := quick(t, "")
	library := newLibrary(c.upstream, "/lib", overNewest)
	addEcho(library, "mail", `{"type":"object","properties":{"to":{"type":"string","pattern":"^(?!\\.)(?!.*\\.\\.)[\\w.]+@\\w+$"}}}`)
	addEcho(library, "slow", `{"type":"object","properties":{"s":{"type":"array","items":{"pattern":"^(?=(a+)+b)"}}}}`)
	addEcho(library, "broken", `{"type":"object","properties":{"n":{"type":"numbr"}}}`)
	addEcho(library, "odd",
		`{"type":"object","properties":{"any":true,"page[size]":{"type":"integer"}},"oneOf":[{"required":["page[size]"]}]}`)
	c.apply(`
mcp_servers:
  - name: lib
    url: "${API}/lib"
    auth: {type: bearer, token: planted-token}
    headers: [{name: X-Workspace, value: acme}, {name: X-Api-Key, value: planted-key}]
  - {name: personal, url: "${API}/lib", headers: [{name: X-User, value: "{{auth.user_id}}"}]}
tools: [{name: mine, mcp: {server: personal, tool: search}}]
agents: [{name: a, tools: [{mcp_server: lib}, mine]}]`).is(200)
	c.call("mail", `{"to":"ann@example"}`).succeeded()
	c.call("mail", `{"to":"a..n@example"}`).failed("INVALID_ARGUMENTS")
	c.call("slow", `{"s":[`+strings.Repeat(`"`+strings.Repeat("a", 60)+`",`, 1000)+`"ab"]}`).failed("INVALID_ARGUMENTS")
	c.call("broken", `{}`).failed("TOOL_WITHHELD").says("properties.n.type")
	c.post("/api/v1/agents/a/bind", `{}`).says("properties.n.type").omits("not described")
	addEcho(library, "broken", `{"type":"object"}`)
	c.post("/api/v1/mcp_servers/lib/discover", `{}`)
	c.call("broken", `{}`).succeeded()

	c.rpc("tools/list", `{}`).says(`"any":{}`, `"page_size"`).omits("oneOf", "page[size]")
	c.rpc("tools/call", `{"name":"odd","arguments":{"page_size":2}}`).says(`odd {"page[size]":2}`)
	for _, request := range c.upstream.to("/lib") {
		equal(t, request.Header.Get("X-Workspace")+" "+request.Header.Get("X-Api-Key"), "acme planted-key")
	}
	c.get("/api/v1/export").says("acme").omits("planted")
	c.post("/api/v1/tools/lib_resources/dry_run", `{"arguments":{"uri":"x"}}`).says("X-Workspace").omits("planted")
	c.call("mine", `{}`).failed("TOOL_WITHHELD")
	for _, id := range []string{"ann", "bob"} {
		c.call("mine", `{}`, user(id)).succeeded()
		requests := c.upstream.to("/lib")
		equal(t, requests[len(requests)-1].Header.Get("X-User"), id)
	}
	for _, header := range []string{
		`{name: Mcp-Session-Id, value: x}`, `{name: Host, value: x}`, `{name: X, value: "{input}"}`, `{name: X, value: "a\nb"}`,
	} {
		c.apply(`mcp_servers: [{name: bad, url: "${API}", headers: [` + header + `]}]`).is(422).says("headers[0]")
	}
}

func TestAnAgentsChoiceOfResourcesHoldsInItsWorkflows(t *testing.T) {
	t.Parallel()
	c, _ := withLibrary(t, storetest.SQLite(t), overNewest, "")
	c.rpc("resources/list", `{}`).says("doc://lib/pay")
	c.apply(`
tools: [{name: open, type: workflow}]
workflows:
  - name: open
    input_schema: {type: object, properties: {uri: {type: string}}}
    steps: [{name: read, tool: lib_resources, inputs: {uri: args.uri}}]
agents: [{name: a, tools: [open, {mcp_server: lib, except: [payroll]}]}]`).is(200)
	c.call("open", `{"uri":"doc://lib/guide"}`).succeeded()
	c.call("open", `{"uri":"doc://lib/pay"}`).has("status", "failed").says("no such resource")
}

func TestNothingGetsAroundAWholeServersControls(t *testing.T) {
	t.Parallel()
	c, _ := withLibrary(t, storetest.SQLite(t), overNewest, "")
	complete := func() reply {
		return c.rpc("completion/complete", `{"ref":{"type":"ref/prompt","name":"greet"},"argument":{"name":"who","value":"an"}}`)
	}
	complete().says("ann@")
	attach := func(entries string) {
		c.apply(`
tools: [{name: flow, type: workflow}]
workflows: [{name: flow, steps: [{name: look, tool: search}], output: "'Done'"}]
agents: [{name: a, tools: [flow, ` + entries + "]}]").is(200)
	}
	for _, entry := range []string{`inputs: {who: bob}`, `controls: {rules: [{when: "args.who != 'bob'", then: deny}]}`} {
		attach(`{mcp_server: lib}, {name: lib_prompt_greet, ` + entry + `}`)
		complete().has("result.completion.values", "[]")
	}

	c.rpc("tools/call", `{"name":"flow"}`).says("Done")
	step := c.get("/api/v1/calls?tool=search").text("items.0.id")
	c.rpc("tools/call", `{"name":"toolcrib_outcome","arguments":{"call":"`+step+`"}}`).says("you made no call")

	attach(`{mcp_server: lib, output: {guardrail: {check: {url: "${API}/check"}}}}`)
	c.call("book", `{}`).failed("GUARDRAIL_BLOCKED").has("question", "")
	contains(t, c.upstream.to("/check")[0].Body, "Which seat")

	attach(`{mcp_server: lib, controls: {approval: staff}}, {name: search, pinned: true}`)
	c.call("search", `{}`).asks("staff")
	c.call("flow", `{}`).asks("staff")
}
