package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func TestAReferenceServerLosesNothingBehindToolcrib(t *testing.T) {
	t.Parallel()
	compare := script(t, "tests/mcp/compare.ts")
	for _, name := range []string{"everything", "filesystem", "memory", "fastmcp"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			program := []string{abs(t, "testdata/fastmcp/.venv/bin/python"), abs(t, "testdata/fastmcp/server.py")}
			if name != "fastmcp" {
				program = []string{"node", mcpProgram(t, "server-"+name)}
			} else if _, err := os.Stat(program[0]); err != nil {
				storetest.Missing(t, "FastMCP is not installed; make e2e/testdata/fastmcp/.venv with its requirements.txt")
			}
			env := map[string]string{"memory": fmt.Sprintf("MEMORY_FILE_PATH: %q", filepath.Join(folder, "memory.jsonl"))}[name]
			if name == "filesystem" {
				program = append(program, folder)
			}
			s := serve(t, "--config", write(t, fmt.Sprintf(`
mcp_servers: [{name: it, command: %q, args: %s, env: {%s}}]
agents: [{name: %s, tools: [{mcp_server: it}]}]`, program[0], jsonvalue.Encode(program[1:]), env, name)))
			s.submit("/agents/"+name+"/calls", `{"tool":"none"}`) // this waits for the server, however busy the machine is
			t.Log(launch(t, s.env(), "node", append([]string{compare, name, folder}, program...)...).exits(0, "answers are the same"))
		})
	}
}

func TestTheReferenceServerOverSSE(t *testing.T) {
	t.Parallel()
	address := freeAddress(t)
	launch(t, []string{
		"PORT=" + strings.TrimPrefix(address, "127.0.0.1:"),
	}, "node", mcpProgram(t, "server-everything"), "sse").await("running on port")
	s := serve(t, "--config",
		write(t, "mcp_servers: [{name: it, url: http://"+address+"/sse}]\nagents: [{name: a, tools: [{mcp_server: it}]}]"))
	contains(t, s.callOn("get-sum", `{"a":2,"b":3}`).Content, "is 5")

	// The older way to send a user to a page is to refuse the call.
	asked := s.callOn("trigger-url-elicitation", `{"url":"https://example.com/second","errorPath":true}`)
	for _, link := range []string{"https://modelcontextprotocol.io", "https://example.com/second"} {
		contains(t, asked.Question.URL, link)
		asked = parse[tool.Call](t, s.submit("/questions/"+asked.Question.ID+"/answer", `{"action":"accept"}`))
	}
	contains(t, asked.Content, "User completed")
}

// brittle is a program that exits at a first request other than the handshake, and reads nothing for a while if told to.
const brittle = `setTimeout(() => require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
	const { id, method } = JSON.parse(line);
	const result = {
		initialize: { protocolVersion: "2025-03-26", capabilities: { tools: {} } },
		"tools/list": { tools: [{ name: process.argv[2], inputSchema: { type: "object" } }] },
		"tools/call": { content: [{ type: "text", text: "Here with " + process.env.API_KEY?.length }] },
	}[method];
	if (id !== undefined) result ? console.log(JSON.stringify({ jsonrpc: "2.0", id, result })) : process.exit(1);
}), Number(process.argv[1]))`

func TestImportedServersAreAppliedAtSIGHUP(t *testing.T) {
	t.Parallel()
	need(t, "node")
	config := write(t, "agents: [{name: a}]")
	s := start(t, append([]string{"API_KEY=planted-key"}, withAdminKey...), "serve", "--data", t.TempDir(), "--config", config)
	reload := func(text, until string) {
		check(t, os.WriteFile(config, []byte(text), 0o600))
		check(t, s.cmd.Process.Signal(syscall.SIGHUP))
		s.await(until)
	}
	desktop := write(t, "\uFEFF"+fmt.Sprintf(`{"mcpServers": { /* Mine. */
		"old one": {"command": "node", "args": ["-e", %s, 0, "hello"], "env": {"API_KEY": "planted-key"}},
	}}`, jsonvalue.Encode(brittle)))
	imported := s.run("import", "mcp", desktop, "--agent", "a").exits(0, "${API_KEY}", "Set API_KEY")
	lacks(t, imported, "planted")
	reload(imported+"tools: [{name: 7 wrong}]", `nothing has changed.*tools\[0\]`)
	lacks(t, s.get("/mcp_servers"), "old-one")
	reload(imported, "applied again")
	contains(t, s.callOn("hello", `{}`).Content, "Here with 11")
}

func TestAProgramThatIsSlowToStartIsUsableWhenItIsUp(t *testing.T) {
	t.Parallel()
	need(t, "node")
	patient := strings.Replace(brittle, "process.exit(1)", "0", 1)
	s := serve(t, "--config", write(t, fmt.Sprintf(`
mcp_servers: [{name: slow, command: node, args: [-e, %s, "22000", hello]}]
tools: [{name: hello, mcp: {server: slow}, controls: {timeout: 5s}}]
agents: [{name: a, tools: [hello]}]`, jsonvalue.Encode(patient))))
	contains(t, s.callOn("hello", `{}`).Content, "Here with")
	contains(t, s.submit("/agents/a/bind", `{}`), `"name":"hello"`, `"withheld":[]`)
}
