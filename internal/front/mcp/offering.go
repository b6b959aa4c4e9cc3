package mcp

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/run/selection"
	"github.com/toolcrib/toolcrib/internal/source/mcpsync"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// offering is what the caller's agent has of MCP servers beside their tools. Each part is a tool to the pipeline.
type offering struct {
	*exchange
	agent   *catalog.Agent
	browser mcpsync.Browser
	// hasServers does not depend on what they offer just now, as a client asks for capabilities only once.
	hasServers         bool
	prompts, resources []*catalog.Attachment
}

func (ex *exchange) offering(ctx context.Context) (*offering, error) {
	// This waits a moment for the servers that have not been heard from yet.
	if _, err := ex.Selection.Bind(ctx, selection.Request{Caller: ex.caller, PinnedOnly: true}); err != nil {
		return nil, err
	}
	agent, err := ex.Catalog.AgentOf(ex.caller)
	if err != nil {
		return nil, err
	}
	o := &offering{exchange: ex, agent: agent, browser: ex.Sync.Browse(agent, ex.caller), hasServers: len(agent.Servers) > 0}
	for _, t := range agent.Attachments() {
		if isTool(t) {
			continue
		}
		switch o.hasServers = true; {
		case t.Withheld(ex.caller) != "":
		case t.MCP.Resources:
			o.resources = append(o.resources, t)
		default:
			o.prompts = append(o.prompts, t)
		}
	}
	return o, nil
}

// isTool is false for what an MCP client knows as a prompt, or as resources.
func isTool(t *catalog.Attachment) bool { return t == nil || t.MCP == nil || t.MCP.Tool != "" }

// introduce answers either kind of handshake.
func (o *offering) introduce(r *request) jsonvalue.Raw {
	// The newest revision's lists may not be kept, so they need no news.
	changes := jsonvalue.Object{"listChanged": !r.newest()}
	capabilities := jsonvalue.Object{"tools": changes, "logging": nothing}
	if o.hasServers {
		capabilities["prompts"], capabilities["completions"] = changes, nothing
		capabilities["resources"] = jsonvalue.Object{"subscribe": true, "listChanged": true}
	}
	self := protocol.Implementation{Name: "toolcrib", Version: cmp.Or(o.Version, "unknown")}
	result := jsonvalue.Object{"capabilities": capabilities}
	if instructions := o.agent.ServerInstructions(o.caller); instructions != "" {
		result["instructions"] = instructions
	}
	if r.newest() {
		result["supportedVersions"], result["_meta"] = revisions, jsonvalue.Object{"io.modelcontextprotocol/serverInfo": self}
		return unkept(result)
	}
	o.out.w.Header().Set(protocol.SessionHeader, newSession(r.Params.Capabilities))
	result["protocolVersion"], result["serverInfo"] = protocol.Older[max(slices.Index(protocol.Older, r.Params.Revision), 0)], self
	return jsonvalue.Encode(result)
}

// unkept finishes a result that is the caller's own, and is not to be cached.
func unkept(result jsonvalue.Object) jsonvalue.Raw {
	result["resultType"], result["ttlMs"], result["cacheScope"] = complete, 0, "private"
	return jsonvalue.Encode(result)
}

// complete suggests values for an argument of a prompt or a template.
func (o *offering) complete(ctx context.Context, r *request) (jsonvalue.Raw, error) {
	asked := r.Params.Ref
	t := o.prompt(asked.Name)
	if asked.Type == "ref/resource" {
		t = o.holderOf(ctx, asked.URI, true)
	} else if t != nil {
		asked.Name = t.MCP.Prompt
	}
	if t == nil {
		return nil, protocol.InvalidParams.Errorf("there is no prompt or template %.200q", asked.Name+asked.URI)
	}
	params := jsonvalue.Object{"ref": asked, "argument": r.Params.Argument}
	if r.Params.Context != nil {
		params["context"] = r.Params.Context
	}
	completion, failure := o.browser.Complete(ctx, t, params)
	switch {
	case failure != nil:
		return nil, protocol.InternalError.Errorf("%v", failure)
	case completion == nil:
		completion = jsonvalue.Raw(`{"values":[]}`)
	}
	return jsonvalue.Encode(jsonvalue.Object{"resultType": complete, "completion": completion}), nil
}
