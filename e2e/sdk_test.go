package e2e_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type object = map[string]jsonvalue.Value

// dictated plays a model whose user writes "TOOL ARGUMENTS" on each line. It makes those calls in turn, and then repeats their results.
func dictated(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Messages []object `json:"messages"`
		Tools    []object `json:"tools"`
		Stream   bool     `json:"stream"`
	}
	if body, _ := io.ReadAll(r.Body); jsonvalue.Load(body, &asked) != nil {
		http.Error(w, "not a chat request", http.StatusBadRequest)
		return
	}
	var steps, results []string
	for _, message := range asked.Messages {
		switch text, _ := message["content"].(string); message["role"] {
		case "user":
			steps, results = strings.Split(text, "\n"), nil
		case "tool":
			results = append(results, text)
		}
	}
	message, reason := object{"role": "assistant", "content": strings.Join(results, "\n")}, "stop"
	if len(results) < len(steps) {
		name, arguments, _ := strings.Cut(steps[len(results)], " ")
		message["content"] = "not offered: " + name
		if strings.Contains(string(jsonvalue.Encode(asked.Tools)), `"name":"`+name+`"`) {
			call := object{
				"index": 0, "id": fmt.Sprint("call_", len(results)), "type": "function", "function": object{"name": name, "arguments": arguments},
			}
			message["content"], message["tool_calls"], reason = nil, []object{call}, "tool_calls"
		}
	}
	kind, member, frame, media := "chat.completion", "message", "%s", "application/json"
	if asked.Stream {
		kind, member, frame, media = "chat.completion.chunk", "delta", "data: %s\n\ndata: [DONE]\n\n", "text/event-stream"
	}
	w.Header().Set("Content-Type", media)
	_, _ = fmt.Fprintf(w, frame, jsonvalue.Encode(object{
		"id": "reply", "object": kind, "created": 1, "model": "m", "choices": []object{{"index": 0, member: message, "finish_reason": reason}},
	}))
}

// askingServer has one tool, which asks its user for a seat.
func askingServer() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "air"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "book"}, func(_ context.Context, r *mcp.CallToolRequest, _ object) (*mcp.CallToolResult, any, error) {
		if answer, given := r.Params.InputResponses["seat"].(*mcp.ElicitResult); given {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(answer.Action, " ", answer.Content)}}}, nil, nil
		}
		form := jsonvalue.Raw(`{"type":"object","properties":{"seat_row":{"type":"integer"}}}`)
		return &mcp.CallToolResult{
			InputRequests: mcp.InputRequestMap{"seat": &mcp.ElicitParams{Message: "Which?", RequestedSchema: form}},
		}, nil, nil
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
}

// sdkRig is a server with testdata/sdk.yaml, and one peer that is its upstream and its model.
type sdkRig struct {
	*server
	peer, appKey string
	// restarts gets a request for POST /restart of the peer, and is then sent its answer.
	restarts chan struct{}
	mu       sync.Mutex
	sent     map[string][]string
}

func newSDKRig(t *testing.T) *sdkRig {
	r, mux := &sdkRig{server: serve(t), restarts: make(chan struct{}), sent: map[string][]string{}}, http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", dictated)
	mux.Handle("/mcp", askingServer())
	mux.HandleFunc("POST /restart", func(http.ResponseWriter, *http.Request) { r.restarts <- struct{}{}; <-r.restarts })
	mux.HandleFunc("POST /echo", func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		headers := object{}
		for name := range request.Header {
			headers[name] = request.Header.Get(name)
		}
		_, _ = w.Write(jsonvalue.Encode(object{"headers": headers, "body": string(body)}))
	})
	mux.HandleFunc("POST /sent/{user}", func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sent[request.PathValue("user")] = append(r.sent[request.PathValue("user")], string(body))
		_, _ = w.Write(body)
	})
	mux.HandleFunc("GET /sent/{user}", func(w http.ResponseWriter, request *http.Request) {
		_, _ = w.Write(jsonvalue.Encode(r.sentBy(request.PathValue("user"))))
	})
	r.peer = upstream(t, mux.ServeHTTP)
	r.apply(strings.ReplaceAll(read(t, "testdata/sdk.yaml"), "${PEER}", r.peer)).exits(0)
	r.appKey = parse[object](t, r.fetch("POST", "/api/v1/keys", `{"name":"app","scopes":["call","work"]}`))["key"].(string)
	return r
}

func (r *sdkRig) sentBy(user string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string{}, r.sent[user]...)
}

// testSDK runs a package's own tests, with its examples' tools as well.
func testSDK(t *testing.T, installed, program string, args ...string) {
	t.Parallel()
	if _, err := os.Stat(filepath.Join("../sdk", installed)); err != nil {
		storetest.Missing(t, "sdk/"+installed+" is missing; run sdk/check to install it")
	}
	r := newSDKRig(t)
	r.run("apply", abs(t, "../sdk/examples.yaml")).exits(0)
	tests := launch(t, []string{
		"TOOLCRIB_URL=" + r.url, "TOOLCRIB_API_KEY=" + r.appKey, "STAFF_KEY=" + r.key, "PEER=" + r.peer,
		"OPENAI_BASE_URL=" + r.peer + "/v1", "OPENAI_API_KEY=unused", "MODEL=m", "OPENAI_AGENTS_DISABLE_TRACING=1",
	}, program, args...)
	for {
		select {
		case <-r.restarts:
			r.crash()
			r.server = r.restart()
			r.restarts <- struct{}{}
		case <-tests.exited:
			t.Log(tests.exits(0))
			return
		}
	}
}

func TestThePythonSDK(t *testing.T) {
	const python = "python/.venv/bin/python"
	testSDK(t, python, abs(t, "../sdk/"+python), "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", abs(t, "../sdk/python/tests"))
}

func TestTheTypeScriptSDK(t *testing.T) {
	need(t, "node")
	files, _ := filepath.Glob(abs(t, "../sdk/typescript/tests/*.test.ts"))
	if len(files) == 0 {
		t.Fatal("there are no tests")
	}
	// One file at a time, as some restart the server.
	testSDK(t, "typescript/node_modules", "node", append([]string{"--test", "--test-concurrency=1", "--test-timeout=60000"}, files...)...)
}
