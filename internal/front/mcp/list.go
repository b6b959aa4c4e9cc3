package mcp

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/pipeline"
	"github.com/toolcrib/toolcrib/internal/run/selection"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const pageSize = 1000

const relaySchema = `{"type":"object","properties":{
	"tool":{"type":"string","description":"The tool's name, from search_tools."},
	"arguments":{"type":"object","description":"As the tool's input schema asks.","additionalProperties":true}},"required":["tool"]}`

// relays call the tools that search_tools finds. There are two, so that a client's "always allow" for reads covers no write.
var relays = []listed{
	describeTool(tool.CallRead, "", "Calls a tool that search_tools found, and that only reads.", jsonvalue.Raw(relaySchema), tool.SafeRead, false),
	describeTool(tool.CallWrite, "", "Calls a tool that search_tools found, and that changes something.", jsonvalue.Raw(relaySchema), tool.Destructive, true),
}

// listed has no output schema: clients reject a result that misses it, as a preview or picked fields would.
type listed struct {
	Name        string        `json:"name"`
	Title       string        `json:"title,omitzero"`
	Description string        `json:"description"`
	InputSchema jsonvalue.Raw `json:"inputSchema"`
	Hints       hints         `json:"annotations"`
}

type hints struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Idempotent  bool `json:"idempotentHint"`
	Destructive bool `json:"destructiveHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

// describeTool asks clients for no argument as a header; Toolcrib adds those that an upstream server wants.
func describeTool(name, title, description string, schema jsonvalue.Raw, safety tool.Safety, destructive bool) listed {
	return listed{name, title, description, protocol.Unmarked(schema), hints{
		ReadOnly: safety.IsRead(), Idempotent: safety.IsRead(), Destructive: destructive,
		OpenWorld: !tool.IsReserved(name) || name == tool.CallRead || name == tool.CallWrite,
	}}
}

type listResult struct {
	Type  string   `json:"resultType"`
	Tools []listed `json:"tools"`
	Next  string   `json:"nextCursor,omitzero"`
	TTL   int      `json:"ttlMs"`
	Scope string   `json:"cacheScope"`
}

func (ex *exchange) list(ctx context.Context, cursor string) (*listResult, error) {
	start, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || start < 0 {
		return nil, protocol.InvalidParams.Errorf("the cursor is not one that this server gave")
	}
	tools, err := ex.tools(ctx, ex.caller)
	if err != nil {
		return nil, err
	}
	result := &listResult{Type: complete, Tools: tools[min(start, len(tools)):], Scope: "private"}
	if len(result.Tools) > pageSize {
		result.Tools, result.Next = result.Tools[:pageSize], strconv.Itoa(start+pageSize)
	}
	return result, nil
}

// tools depends on the caller alone, never on earlier calls, as MCP requires.
func (s *Server) tools(ctx context.Context, caller *tool.Caller) ([]listed, error) {
	bound, err := s.Selection.Bind(ctx, selection.Request{Caller: caller, PinnedOnly: true})
	if err != nil {
		return nil, err
	}
	agent, err := s.Catalog.AgentOf(caller)
	if err != nil {
		return nil, err
	}
	offered := bound.Tools
	if slices.ContainsFunc(agent.Attachments(), func(a *catalog.Attachment) bool {
		return a.MayAsk() || slices.Contains(a.Labels, tool.Untrusted) || pipeline.Longest(a) > callWait
	}) {
		offered = append(offered, s.Pipeline.Builtin(outcomeTool.Name))
	}
	if caller.User.ID != "" && slices.ContainsFunc(agent.Attachments(), func(a *catalog.Attachment) bool { return a.Auth.EndUser || a.Workflow != nil }) {
		offered = append(offered, s.Pipeline.Builtin(confirmTool.Name))
	}
	var tools []listed
	for _, a := range offered {
		safety := a.Safety
		if a.Name == confirmTool.Name {
			safety = tool.WriteSafe
		}
		tools = append(tools, describeTool(a.Name, a.Widget.Label, a.Description, a.Visible, safety, a.MayDestroy()))
	}
	if agent.Selection.On() {
		tools = append(tools, relays...)
	}
	return tools, nil
}
