// Package mcp is the tool type that uses a tool, a prompt or the resources of an MCP server.
package mcp

import (
	"cmp"
	"context"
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
		claims, _ := mcpclient.CheckHeaders(source.Resolved.Headers) // as when the server was saved
		return &executor{pool, organisation, source, schema, !definition.Safety.IsRead(), claims}, fault.Under("mcp.pinned.input_schema", err)
	}
}

type executor struct {
	pool         *mcpclient.Pool
	organisation string
	source       *tool.MCPSource
	schema       jsonvalue.Object
	write        bool
	claims       []string
}

func (e *executor) Needs() tool.Needs { return tool.Needs{Claims: e.claims} }

func (e *executor) Prepare(invocation tool.Invocation) (tool.Request, error) {
	return request{e, invocation}, nil
}

type request struct {
	*executor
	tool.Invocation
}

func (r request) peer() mcpclient.Peer {
	return mcpclient.Peer{Organisation: r.organisation, Server: r.source.Resolved, Credential: r.Credential, Owner: r.Caller.Owner(),
		Auth: r.Auth}
}

func (r request) use() mcpclient.Use {
	return mcpclient.Use{MCPItem: r.source.MCPItem, Schema: r.schema, Arguments: r.Arguments, Write: r.write, Asides: r.Asides}
}

func (r request) Preview() tool.Preview {
	server := r.source.Resolved
	method, params := r.use().Request()
	if r.source.Resources && !r.Within.TakeAll() {
		params["within"] = r.Within
	}
	body := jsonvalue.Encode(params)
	address, err := url.Parse(server.URL)
	if server.URL == "" || err != nil {
		return tool.Preview{Method: method, URL: server.Command, Body: string(body)}
	}
	preview, sent := (&outbound.Request{Method: method, URL: *address, Body: body, Credential: r.Credential}).Preview(), r.peer().Headers()
	for _, header := range server.Headers {
		value := sent.Get(header.Name)
		if header.Secret != nil && *header.Secret && value == string(header.Value) {
			value = tool.Mask
		}
		preview.Headers = append(preview.Headers, tool.Header{Name: header.Name, Value: value})
	}
	return preview
}

func (r request) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	return begin(ctx, r.source.Server, func(ctx context.Context, ask asker) (tool.Result, *tool.Failure) {
		use := r.use()
		if !r.Caller.ForFact {
			use.Ask = ask
		}
		if r.source.Resources {
			return r.read(ctx, use)
		}
		return r.pool.Call(ctx, r.peer(), use)
	}).next(ctx)
}

func (r request) read(ctx context.Context, use mcpclient.Use) (tool.Result, *tool.Failure) {
	uri, _ := r.Arguments["uri"].(string)
	if uri == "" {
		return r.list(ctx)
	}
	within, failure := r.pool.Within(ctx, r.peer(), uri, r.Within)
	if !within {
		return tool.Result{}, cmp.Or(failure,
			&tool.Failure{Code: tool.InvalidArguments, Message: "there is no such resource", Delivery: tool.Unsent})
	}
	return r.pool.Call(ctx, r.peer(), use)
}

func (r request) list(ctx context.Context) (tool.Result, *tool.Failure) {
	lists := map[string][]jsonvalue.Raw{}
	for _, member := range []string{"resources", "templates"} {
		resources, failure := r.pool.Resources(ctx, r.peer(), member == "templates", r.Within)
		if failure != nil {
			return tool.Result{}, failure
		}
		for _, resource := range resources {
			lists[member] = append(lists[member], resource.Said)
		}
	}
	return tool.Result{Content: jsonvalue.Encode(lists), JSON: true}, nil
}
