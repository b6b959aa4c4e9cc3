// Package mcptool is the tool type that calls one tool of an MCP server.
package mcptool

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	"github.com/toolcrib/toolcrib/internal/fault"
	"github.com/toolcrib/toolcrib/internal/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/kind"
	"github.com/toolcrib/toolcrib/internal/mcpclient"
	"github.com/toolcrib/toolcrib/internal/mcpwire"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// Compiler returns the type's compiler. It takes a definition whose server has been resolved.
func Compiler(pool *mcpclient.Pool) kind.Compiler {
	return func(organisation string, definition *tool.Definition) (kind.Executor, error) {
		if definition.Controls.IdempotencyHeader != "" {
			return nil, fault.At("controls.idempotency_header", "MCP has none, so a write to an MCP server is never sent twice")
		}
		source := definition.MCP
		pinned := cmp.Or(source.Pinned, &tool.MCPOffer{}).InputSchema
		schema, err := jsonvalue.ParseObject(pinned)
		if err == nil && source.Resolved.URL != "" {
			err = mcpwire.CheckMarks(pinned)
		}
		return &executor{pool, organisation, source, schema, !definition.Safety.IsRead()}, fault.Under("mcp.pinned.input_schema", err)
	}
}

type executor struct {
	pool         *mcpclient.Pool
	organisation string
	source       *tool.MCPSource
	schema       jsonvalue.Object
	write        bool
}

func (*executor) Needs() kind.Needs { return kind.Needs{} }

func (e *executor) Prepare(invocation kind.Invocation) (kind.Request, error) {
	return request{e, invocation}, nil
}

type request struct {
	*executor
	kind.Invocation
}

func (r request) Preview() kind.Preview {
	server := r.source.Resolved
	body := jsonvalue.Encode(jsonvalue.Object{"name": r.source.Tool, "arguments": r.Arguments})
	address, err := url.Parse(server.URL)
	if server.URL == "" || err != nil {
		return kind.Preview{Method: "tools/call", URL: server.Command, Body: string(body)}
	}
	return (&outbound.Request{Method: "tools/call", URL: *address, Body: body, Credential: r.Credential}).Preview()
}

func (r request) Send(ctx context.Context) (kind.Result, *kind.Failure) {
	peer := mcpclient.Peer{Organisation: r.organisation, Server: r.source.Resolved, Credential: r.Credential}
	result, failure := r.pool.Call(ctx, peer, mcpclient.Use{
		Tool: r.source.Tool, Schema: r.schema, Arguments: r.Arguments, Write: r.write, Progress: r.Caller.Progress,
	})
	if failure != nil {
		failure.Message = fmt.Sprintf("MCP server %s: %s", r.source.Server, failure.Message)
	}
	return result, failure
}
