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
	describeTool(tool.CallRead, "", "Calls a tool that search_tools found, and that only reads.",
		jsonvalue.Raw(relaySchema), tool.SafeRead, false),
	describeTool(tool.CallWrite, "", "Calls a tool that search_tools found, and that changes something.",
		jsonvalue.Raw(relaySchema), tool.Destructive, true),
}

type listed struct {
	Name         string        `json:"name"`
	Title        string        `json:"title,omitzero"`
	Description  string        `json:"description"`
	InputSchema  jsonvalue.Raw `json:"inputSchema"`
	OutputSchema jsonvalue.Raw `json:"outputSchema,omitzero"`
	Hints        hints         `json:"annotations"`
	Icons        jsonvalue.Raw `json:"icons,omitzero"`
	Meta         jsonvalue.Raw `json:"_meta,omitzero"`
}

type hints struct {
	Title       string `json:"title,omitzero"`
	ReadOnly    bool   `json:"readOnlyHint"`
	Idempotent  bool   `json:"idempotentHint"`
	Destructive bool   `json:"destructiveHint"`
	OpenWorld   bool   `json:"openWorldHint"`
}

// describeTool asks clients for no argument as a header; Toolcrib adds those that an upstream server wants.
func describeTool(name, title, description string, schema jsonvalue.Raw, safety tool.Safety, destructive bool) listed {
	return listed{Name: name, Title: title, Description: description, InputSchema: digestible(protocol.Unmarked(schema)), Hints: hints{
		ReadOnly: safety.IsRead(), Idempotent: safety.IsRead(), Destructive: destructive,
		OpenWorld: !tool.IsReserved(name) || name == tool.CallRead || name == tool.CallWrite,
	}}
}

// addServers gives an MCP server's tool what that server shows of it. Its hints may be false, and so stay out.
func (l *listed) addServers(t *catalog.Attachment) {
	shown := t.MCP.Pinned.Shown()
	l.Title, l.Icons, l.Meta, l.OutputSchema = cmp.Or(l.Title, shown.Title), shown.Icons, shown.Meta, outputSchemaOf(t)
	var own hints
	if t.MCP.Pinned != nil && jsonvalue.Load(t.MCP.Pinned.Annotations, &own) == nil {
		l.Hints.Title = own.Title
	}
}

// paged returns the part of a list that a cursor asks for, as a member of the result.
func paged[T any](member string, items []T, cursor string) (jsonvalue.Raw, error) {
	start, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || start < 0 {
		return nil, protocol.InvalidParams.Errorf("the cursor is not one that this server gave")
	}
	items = items[min(start, len(items)):]
	result := jsonvalue.Object{member: items[:min(len(items), pageSize)]}
	if len(items) > pageSize {
		result["nextCursor"] = strconv.Itoa(start + pageSize)
	}
	return unkept(result), nil
}

func (ex *exchange) listTools(ctx context.Context, r *request) (jsonvalue.Raw, error) {
	tools, err := ex.tools(ctx, ex.caller)
	if err != nil {
		return nil, err
	}
	return paged("tools", tools, r.Params.Cursor)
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
	offered := slices.DeleteFunc(bound.Tools, func(t *catalog.Attachment) bool { return !isTool(t) })
	if slices.ContainsFunc(agent.Attachments(), func(a *catalog.Attachment) bool {
		return a.MayAsk() || slices.Contains(a.Labels, tool.Untrusted) || pipeline.Longest(a) > callWait
	}) {
		offered = append(offered, s.Pipeline.Builtin(outcomeTool.Name))
	}
	if caller.User.ID != "" && slices.ContainsFunc(agent.Attachments(), func(a *catalog.Attachment) bool {
		return a.Auth.EndUser || a.Workflow != nil
	}) {
		offered = append(offered, s.Pipeline.Builtin(confirmTool.Name))
	}
	var tools []listed
	for _, a := range offered {
		safety := a.Safety
		if a.Name == confirmTool.Name {
			safety = tool.WriteSafe
		}
		described := describeTool(a.Name, a.Widget.Label, a.Description, a.Visible, safety, a.MayDestroy())
		if a.MCP != nil {
			described.addServers(a)
		}
		tools = append(tools, described)
	}
	if agent.Selection.On() {
		tools = append(tools, relays...)
	}
	return tools, nil
}
