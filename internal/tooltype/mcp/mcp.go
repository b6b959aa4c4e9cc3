// Package mcp is the tool type that calls one tool of an MCP server.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	mcpclient "github.com/toolcrib/toolcrib/internal/mcp/client"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Compiler returns the type's compiler. It takes a definition whose server has been resolved.
func Compiler(pool *mcpclient.Pool) tool.Compiler {
	return func(organisation string, definition *tool.Definition) (tool.Executor, error) {
		if definition.Controls.IdempotencyHeader != "" {
			return nil, fault.At("controls.idempotency_header", "MCP has none, so a write to an MCP server is never sent twice")
		}
		source := definition.MCP
		pinned := cmp.Or(source.Pinned, &tool.MCPOffer{}).InputSchema
		schema, err := jsonvalue.ParseObject(pinned)
		if err == nil && source.Resolved.URL != "" {
			err = protocol.CheckMarks(pinned)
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

func (*executor) Needs() tool.Needs { return tool.Needs{} }

func (e *executor) Prepare(invocation tool.Invocation) (tool.Request, error) {
	return request{e, invocation}, nil
}

type request struct {
	*executor
	tool.Invocation
}

func (r request) Preview() tool.Preview {
	server := r.source.Resolved
	body := jsonvalue.Encode(jsonvalue.Object{"name": r.source.Tool, "arguments": r.Arguments})
	address, err := url.Parse(server.URL)
	if server.URL == "" || err != nil {
		return tool.Preview{Method: "tools/call", URL: server.Command, Body: string(body)}
	}
	return (&outbound.Request{Method: "tools/call", URL: *address, Body: body, Credential: r.Credential}).Preview()
}

func (r request) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	peer := mcpclient.Peer{Organisation: r.organisation, Server: r.source.Resolved, Credential: r.Credential, Owner: r.Caller.Owner()}
	result, failure := r.pool.Call(ctx, peer, mcpclient.Use{
		Tool: r.source.Tool, Schema: r.schema, Arguments: r.Arguments, Write: r.write, Progress: r.Caller.Progress,
	})
	if failure != nil {
		failure.Message = fmt.Sprintf("MCP server %s: %s", r.source.Server, failure.Message)
	}
	return result, failure
}
