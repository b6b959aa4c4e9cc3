package behaviour_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// generation is how an MCP server speaks.
type generation string

const (
	// sessions are kept, and answers are event streams with a ping in them.
	sessions generation = "sessions"
	// postOnly begins with a handshake too, but answers in plain JSON and keeps nothing.
	postOnly  generation = "post_only"
	stateless generation = "stateless"
)

const large = "1234567890123456789"

// mcpMock is an MCP server at /mcp of an upstream. It lists two tools a page, and its last page points back to the second.
type mcpMock struct {
	sync.Mutex
	generation generation
	tools      []string
	// descriptions replace a tool's own.
	descriptions map[string]string
	// boot is part of each session's id, so that raising it is a restart.
	boot int
	// ran lists the calls that were read, and cancelled counts the ones given up.
	ran       []string
	cancelled int
	// admit may answer a request in the server's place.
	admit func(http.ResponseWriter, *http.Request) bool
	// release ends the calls of slow.
	release chan struct{}
}

var mockResults = map[string]string{
	"task":    `{"resultType":"task","taskId":"t1"}`,
	"nothing": `null`,
	"text":    `{"content":[{"type":"text","text":"Write to ann@example.com"},{"type":"resource","resource":{"uri":"file:///a","text":"or to bob@example.com"}}]}`,
	"image":   `{"content":[{"type":"image","mimeType":"image/png","data":"AAECAw=="}]}`,
	"photo": `{"content":[{"type":"text","text":"Here"},{"type":"image","mimeType":"image/png","data":"` +
		photo + `","annotations":{"priority":1}}]}`,
	"failing": `{"isError":true,"content":[{"type":"text","text":"No such order"}]}`,
	"slow":    `{"content":[{"type":"text","text":"At last"}]}`,
	"files": `{"content":[{"type":"text","text":"Found"},{"type":"resource","resource":{"uri":"file:///a","text":"Notes"}},` +
		`{"type":"resource","resource":{"uri":"file:///b","mimeType":"application/pdf","blob":"AAECAw=="}},` +
		`{"type":"resource","resource":{"uri":"file:///c?key=planted-token","text":"Signed"}},` +
		`{"type":"resource","resource":{"uri":"file:///d","blob":"cGxhbnRlZC10b2tlbg=="}}]}`,
}

func newMCPMock(up *upstream, g generation) *mcpMock {
	m := &mcpMock{generation: g, tools: []string{
		"echo", "text", "image", "failing", "slow", "odd.name",
	}, descriptions: map[string]string{}, release: make(chan struct{})}
	up.Handle("POST /mcp", m)
	return m
}

func (m *mcpMock) with(change func()) {
	m.Lock()
	defer m.Unlock()
	change()
}

func (m *mcpMock) calls() (ran string, cancelled int) {
	m.Lock()
	defer m.Unlock()
	return strings.Join(m.ran, " "), m.cancelled
}

func (m *mcpMock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     jsonvalue.Raw `json:"id"`
		Method string        `json:"method"`
		Params struct {
			Name      string        `json:"name"`
			Cursor    string        `json:"cursor"`
			Arguments jsonvalue.Raw `json:"arguments"`
		} `json:"params"`
	}
	body, _ := io.ReadAll(r.Body)
	_ = jsonvalue.Load(body, &request)
	m.Lock()
	defer m.Unlock()
	if m.admit != nil && !m.admit(w, r) {
		return
	}
	session, result := fmt.Sprint("boot-", m.boot), ""
	switch newest := r.Header.Get("Mcp-Protocol-Version") == "2026-07-28"; {
	case newest != (m.generation == stateless), newest && r.Header.Get("Mcp-Method") != request.Method:
		w.WriteHeader(http.StatusBadRequest)
	case request.Method == "server/discover":
		result = `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
	case request.Method == "initialize":
		if result = `{"protocolVersion":"2025-03-26","capabilities":{"tools":{}}}`; m.generation == sessions {
			w.Header().Set("Mcp-Session-Id", session)
		}
	case m.generation == sessions && r.Header.Get("Mcp-Session-Id") != session:
		w.WriteHeader(http.StatusNotFound)
	case request.Method == "notifications/cancelled":
		m.cancelled++
	case request.Method == "tools/list":
		result = m.page(request.Params.Cursor)
	case request.Method == "tools/call":
		result = m.call(r, request.Params.Name, request.Params.Arguments)
	}
	switch answer := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, request.ID, result); {
	case result == "":
	case m.generation == sessions:
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w,
			": hello\r\n\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"id\":%s,\"method\":\"ping\"}\r\n\r\nevent: message\r\ndata: %s\r\n\r\n",
			request.ID, answer)
	default:
		_, _ = io.WriteString(w, answer)
	}
}

func (m *mcpMock) page(cursor string) string {
	start, _ := strconv.Atoi(cursor)
	var tools []string
	for _, name := range m.tools[min(start, len(m.tools)):min(start+2, len(m.tools))] {
		tools = append(tools,
			fmt.Sprintf(`{"name":%q,"description":"The tool %s%s.","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object",`+
				`"properties":{"n":{"type":"integer","maximum":%s},"region":{"type":"string","x-mcp-header":"Region"}}}}`,
				name, name, m.descriptions[name], large))
	}
	if start += 2; start >= len(m.tools) {
		start = 2
	}
	return fmt.Sprintf(`{"tools":[%s],"nextCursor":"%d"}`, strings.Join(tools, ","), start)
}

func (m *mcpMock) call(r *http.Request, name string, arguments jsonvalue.Raw) string {
	m.ran = append(m.ran, name)
	if name == "slow" {
		m.Unlock()
		select {
		case <-m.release:
		case <-r.Context().Done():
		}
		if m.Lock(); r.Context().Err() != nil && m.generation == stateless {
			m.cancelled++
		}
	}
	if slices.Contains([]string{"echo", "odd.name"}, name) {
		return fmt.Sprintf(`{"content":[],"structuredContent":%s}`, arguments)
	}
	return mockResults[name]
}
