package e2e_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// script is the full path of a file under web/, which needs the npm packages and a Node that runs TypeScript.
func script(t *testing.T, path string) string {
	t.Helper()
	if exec.Command("node", "-e", "process.exit(process.features.typescript ? 0 : 1)").Run() != nil {
		storetest.Missing(t, "Node 22.18 or later is not on the PATH")
	}
	if _, err := os.Stat("../web/node_modules/@modelcontextprotocol/conformance"); err != nil {
		storetest.Missing(t, "the MCP packages are not installed; run npm ci in web/")
	}
	return abs(t, "../web/"+path)
}

func mcpProgram(t *testing.T, name string) string {
	t.Helper()
	return script(t, "node_modules/@modelcontextprotocol/"+name+"/dist/index.js")
}

// submit posts to the API, and returns the reply of a success.
func (s *server) submit(path, body string) string {
	s.t.Helper()
	response, err := http.DefaultClient.Do(s.request(http.MethodPost, "/api/v1"+path, body))
	check(s.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode/100 != 2 {
		s.t.Fatalf("%s: %s %s %v", path, response.Status, reply, err)
	}
	return string(reply)
}

func (s *server) callOn(name, arguments string) tool.Call {
	s.t.Helper()
	return parse[tool.Call](s.t, s.submit("/agents/a/calls", fmt.Sprintf(`{"tool":%q,"arguments":%s}`, name, arguments)))
}

func (s *server) approveCall(call tool.Call) tool.Call {
	s.t.Helper()
	if call.Status != tool.Pending {
		s.t.Fatalf("the call did not wait: %+v", call)
	}
	return parse[tool.Call](s.t, s.submit("/approvals/"+call.Approval.ID+"/decision", `{"decision":"approve"}`))
}

func freeAddress(t *testing.T) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, free.Close())
	return free.Addr().String()
}

func TestTheReferenceServerOverHTTP(t *testing.T) {
	t.Parallel()
	program := mcpProgram(t, "server-everything")
	address := freeAddress(t)
	everything := func() *process {
		p := launch(t, []string{"PORT=" + strings.TrimPrefix(address, "127.0.0.1:")}, "node", program, "streamableHttp")
		p.await("listening on port")
		return p
	}
	s := serve(t, "--config", write(t, `
mcp_servers: [{name: everything, url: "http://`+address+`/mcp"}]
tools:
  - {name: echo, mcp: {server: everything}, controls: {approval: staff}, output: {redact: [email]}}
  - {name: sum, mcp: {server: everything, tool: get-sum}}
  - {name: weather, mcp: {server: everything, tool: get-structured-content}, output: {fields: [humidity]}}
  - {name: picture, mcp: {server: everything, tool: get-tiny-image}}
  - {name: long, mcp: {server: everything, tool: trigger-long-running-operation}}
agents: [{name: a, tools: [echo, sum, weather, picture, long]}]`))
	contains(t, s.submit("/mcp_servers/everything/discover", `{}`), "MCP server everything", "UPSTREAM_UNREACHABLE")

	first := everything()
	contains(t, s.submit("/mcp_servers/everything/discover", `{}`), `"get-env"`)
	contains(t, s.approveCall(s.callOn("echo", `{"message":"ann@example.com"}`)).Content, "Echo: [email]")
	weather := s.callOn("weather", `{"location":"Chicago"}`).Content
	contains(t, weather, `{"humidity":`)
	lacks(t, weather, "temperature")
	contains(t, s.callOn("picture", `{}`).Content, "[image of type image/png")
	s.run("mcp", "a").
		enter(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"long","arguments":{"duration":0.2,"steps":2},"_meta":{"progressToken":"p"}}}`).
		exits(0, `"params":{"progressToken":"p","progress":1,"total":2}}`+"\n", "completed")

	check(t, first.cmd.Process.Kill())
	<-first.exited
	everything()
	contains(t, s.callOn("sum", `{"a":2,"b":3}`).Content, "is 5")
}

func TestTheReferenceServersOverStdio(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := serve(t, "--config", write(t, fmt.Sprintf(`
mcp_servers:
  - {name: files, command: node, args: [%q, %q]}
  - {name: everything, command: node, args: [%q], env: {GREETING: planted-value}}
  - {name: broken, command: node, args: [-e, "console.error('no licence', process.env.KEY)"], env: {KEY: planted-value}}
tools:
  - {name: write_file, safety: write_sensitive, mcp: {server: files}}
  - {name: read_text_file, safety: safe_read, mcp: {server: files}, output: {redact: [card]}}
  - {name: environment, mcp: {server: everything, tool: get-env}}
  - {name: nothing, mcp: {server: broken}}
agents: [{name: a, tools: [write_file, read_text_file, environment, nothing]}]`, mcpProgram(t,
		"server-filesystem"), folder, mcpProgram(t, "server-everything"))))
	defer func() {
		check(t, s.cmd.Process.Signal(os.Interrupt))
		s.exits(0, "no licence [secret]")
	}()

	path := filepath.Join(folder, "note.txt")
	waiting := s.callOn("write_file", fmt.Sprintf(`{"path":%q,"content":"Card 4242 4242 4242 4242"}`, path))
	contains(t, s.callOn("read_text_file", fmt.Sprintf(`{"path":%q}`, path)).Content, "UPSTREAM_ERROR", "ENOENT")
	contains(t, s.approveCall(waiting).Content, "Successfully wrote")
	contains(t, s.callOn("read_text_file", fmt.Sprintf(`{"path":%q}`, path)).Content, "Card [card]")

	environment := s.callOn("environment", `{}`).Content
	contains(t, environment, `"GREETING":"[secret]"`)
	lacks(t, environment, "TOOLCRIB")
	contains(t, s.callOn("nothing", `{}`).Content, "MCP server broken", "not running")

	// What was exported applies again, but the API cannot make the program another.
	exported := s.run("export").exits(0)
	lacks(t, exported, "planted")
	s.apply(exported).exits(0)
	s.apply(strings.Replace(exported, folder, filepath.Dir(folder), 1)).exits(1, "--config")
}

func TestTheBridgeServesStdioClients(t *testing.T) {
	t.Parallel()
	stalled, cancelled := make(chan struct{}), make(chan struct{})
	api := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stall" {
			close(stalled)
			<-r.Context().Done()
			close(cancelled)
		}
		_, _ = fmt.Fprintf(w, `{"asked":%q,"n":1234567890123456789}`, r.URL)
	})
	s := serve(t, "--config", write(t, `
tools:
  - {name: mine, http: {url: "`+api+`/users/{{auth.user_id}}"}, input_schema: {type: object, properties: {n: {type: integer}}}}
  - {name: stall, http: {url: "`+api+`/stall"}}
agents: [{name: a, tools: [mine, stall]}]`))

	command := exec.Command(binary, "mcp", "a", "--user", "ann")
	command.Env = s.env()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: command}, nil)
	check(t, err)
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "mine"})
	check(t, err)
	contains(t, session.InitializeResult().ProtocolVersion+result.Content[0].(*mcp.TextContent).Text, "2026-07-28", "/users/ann")
	check(t, session.Close())

	older := s.run("mcp", "a", "--user", "bob")
	older.enter(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`).
		await(`"protocolVersion":"2025-06-18"`)
	older.enter(`{"jsonrpc":"2.0","id":"slow","method":"tools/call","params":{"name":"stall"}}`)
	<-stalled
	older.enter(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"slow"}}` + "\r\n\nnot JSON")
	<-cancelled
	older.enter(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"mine","arguments":{"n":1234567890123456789}}}`)
	lacks(t, older.exits(0, `{"asked":"/users/bob?n=1234567890123456789","n":1234567890123456789}`, "-32700"), "slow")

	s.run("mcp", "nobody").enter(`{"jsonrpc":"2.0","id":1,"method":"ping"}`).exits(0, `"error"`, "nobody")
}

// hrSpec has 800 operations, of which one is about leave.
func hrSpec() string {
	paths := []string{`"/me/leave":{"get":{"operationId":"getLeaveBalance","summary":"The days of leave that the employee has left"}}`}
	for i := range 799 {
		noun := []string{"invoices", "desks", "payslips", "training days", "laptops"}[i%5]
		paths = append(paths,
			fmt.Sprintf(`"/offices/%d":{"get":{"operationId":"listOffice%d","summary":"Lists how many %s office %d has"}}`, i, i, noun, i))
	}
	return `{"openapi":"3.0.3","info":{"title":"HR","version":"1"},"paths":{` + strings.Join(paths, ",") + `}}`
}

// The steps are those of the guide in docs/mcp.md.
func TestAUserSignsInAndCallsOneOf800ToolsAsThemselves(t *testing.T) {
	t.Parallel()
	program := script(t, "tests/mcp/signIn.ts")
	api := upstream(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"of":%q,"path":%q}`, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer key-of-"), r.URL.Path)
	})
	s := serve(t)
	client := launch(t, nil, "node", program, s.url+"/mcp/hr")
	s.apply(`connections: [{name: hr, hosts: ["` + api + `"], auth: {type: bearer}}]`).exits(0)
	s.submit("/applications/import", fmt.Sprintf(
		`{"name":"hr","spec":%s,"base_url":%q,"auth":{"type":"connection","name":"hr","end_user":true}}`, jsonvalue.Encode(hrSpec()), api))
	s.apply(`
agents: [{name: hr, tools: [{toolbox: hr}], selection: {mode: hybrid}}]
identity_providers: [{name: company, issuer: "` + client.await(`issuer (\S+)\n`) + `", agents: [hr], scopes: [tools]}]`).exits(0)
	if tools := parse[struct {
		Tools []jsonvalue.Raw `json:"tools"`
	}](t, s.get("/agents/hr")).Tools; len(tools) != 800 {
		t.Fatalf("the agent has %d tools", len(tools))
	}
	client.enter("ready").exits(0,
		"ann is offered search_tools tool_history toolcrib_confirm_connection toolcrib_call_read toolcrib_call_write\n",
		`ann called getLeaveBalance {"of":"ann","path":"/me/leave"}`, `bob called getLeaveBalance {"of":"bob","path":"/me/leave"}`)
	contains(t, s.get("/calls?tool=getLeaveBalance&status=succeeded"), `"user":"ann"`, `"user":"bob"`, `"channel":"mcp"`)
}
