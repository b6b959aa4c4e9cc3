//nolint:staticcheck // Logging is deprecated in the newest revision, and servers still use it.
package behaviour_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// transport is how a real MCP server is reached.
type transport string

const (
	overNewest   transport = "newest"
	overSessions transport = "sessions"
	overSSE      transport = "sse"
)

var revisions = []string{"2026-07-28", "2025-11-25"}

const (
	seatForm     = `{"type":"object","properties":{"seat":{"type":"string","enum":["aisle","window"]},"meal":{"type":"boolean","default":true}},"required":["seat"]}`
	wholeLibrary = "mcp_servers: [{name: lib, url: \"${API}/lib\"}]\n"
)

func saying(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func addEcho(server *mcp.Server, name, schema string) {
	server.AddTool(&mcp.Tool{
		Name: name, InputSchema: jsonvalue.Raw(schema),
	}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return saying(name + " " + string(r.Params.Arguments)), nil
	})
}

// newLibrary serves, at a path of an upstream, a server of the Go SDK's that has something of everything.
func newLibrary(up *upstream, path string, over transport) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "library"}, &mcp.ServerOptions{
		Instructions:       "Search before you book.",
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
		CompletionHandler: func(_ context.Context, r *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{r.Params.Argument.Value + "n@example.com"}}}, nil
		},
	})
	anything := jsonvalue.Raw(`{"type":"object","additionalProperties":true}`)
	addEcho(server, "search", string(anything))
	server.AddTool(&mcp.Tool{Name: "book", InputSchema: anything},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if answer, answered := r.Params.InputResponses["seat"].(*mcp.ElicitResult); answered {
				return saying(fmt.Sprint(answer.Action, " ", answer.Content)), nil
			}
			question := &mcp.ElicitParams{Message: "Which seat, ann@example.com?", RequestedSchema: jsonvalue.Raw(seatForm)}
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"seat": question}}, nil
		})
	server.AddTool(&mcp.Tool{Name: "index", InputSchema: anything},
		func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			for _, level := range []mcp.LoggingLevel{"debug", "error"} {
				_ = r.Session.Log(ctx, &mcp.LoggingMessageParams{Level: level, Data: "Reached ann@example.com"})
			}
			report := &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Message: "At ann@example.com"}
			return saying("Indexed"), r.Session.NotifyProgress(ctx, report)
		})
	read := func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		text := &mcp.ResourceContents{URI: r.Params.URI, MIMEType: "text/markdown", Text: path + " " + r.Params.URI + " by ann@example.com"}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{text}}, nil
	}
	server.AddResource(&mcp.Resource{Name: "guide", URI: "doc:/" + path + "/guide"}, read)
	server.AddResource(&mcp.Resource{Name: "payroll", URI: "doc:/" + path + "/pay"}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "page", URITemplate: "doc:/" + path + "/pages/{n}"}, read)
	server.AddPrompt(&mcp.Prompt{Name: "greet", Arguments: []*mcp.PromptArgument{{Name: "who", Required: true}}},
		func(_ context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{
				{Role: "user", Content: &mcp.TextContent{Text: "Greet " + r.Params.Arguments["who"]}},
				{Role: "assistant", Content: &mcp.TextContent{Text: "Hello"}},
			}}, nil
		})
	serving := func(*http.Request) *mcp.Server { return server }
	if over == overSSE {
		up.Handle(path, mcp.NewSSEHandler(serving, nil))
	} else {
		up.Handle(path, mcp.NewStreamableHTTPHandler(serving, &mcp.StreamableHTTPOptions{Stateless: over == overNewest}))
	}
	return server
}

// withLibrary gives the agent a one entry for the whole server, with more members.
func withLibrary(t *testing.T, db storetest.Database, over transport, more string) (*crib, *mcp.Server) {
	c := start(t, db, "")
	library := newLibrary(c.upstream, "/lib", over)
	c.apply(wholeLibrary + "agents: [{name: a, tools: [{mcp_server: lib" + more + "}]}]").is(200)
	return c, library
}

// eachPairing runs a test for each kind of server with each kind of client.
func eachPairing(t *testing.T, more string, test func(t *testing.T, c *crib, library *mcp.Server, revision string)) {
	t.Parallel()
	for _, over := range []transport{overNewest, overSessions, overSSE} {
		for _, revision := range revisions {
			t.Run(string(over)+"/"+revision, func(t *testing.T) {
				t.Parallel()
				c, library := withLibrary(t, storetest.SQLite(t), over, more)
				test(t, c, library, revision)
			})
		}
	}
}

// got is a result of the SDK's client as JSON, or its error.
func got[T any](result T, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return string(must(json.Marshal(result)))
}
