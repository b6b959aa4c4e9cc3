package catalog

import (
	"cmp"
	"errors"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// resolve returns an MCP tool as it is called: with its server's auth, and with the pinned
// description and schemas wherever it has none of its own. Other tools come back as they are.
func resolve(definition *tool.Definition, server *Entry) (*tool.Definition, error) {
	if definition.MCP == nil {
		return definition, nil
	}
	if server == nil {
		return nil, fault.At("mcp.server", "there is no MCP server named %.100q", definition.MCP.Server)
	}
	resolved, source := *definition, *definition.MCP
	source.Resolved = server.Spec.(*tool.MCPServer)
	resolved.MCP, resolved.Auth = &source, source.Resolved.Auth
	pinned := cmp.Or(source.Pinned, &tool.MCPOffer{InputSchema: []byte(`{"type":"object","additionalProperties":true}`)})
	resolved.Description = cmp.Or(resolved.Description, pinned.Description)
	if len(resolved.InputSchema) == 0 {
		resolved.InputSchema = pinned.InputSchema
	}
	if len(resolved.OutputSchema) == 0 {
		resolved.OutputSchema = pinned.OutputSchema
	}
	return &resolved, nil
}

// serverOf returns an MCP tool's server, or nil.
func (s *Snapshot) serverOf(definition *tool.Definition) *Entry {
	if definition.MCP == nil {
		return nil
	}
	return s.Lookup(MCPServers, definition.MCP.Server)
}

// ServerTool stands for a server itself, where its credential is needed.
func ServerTool(server *Entry) *Tool {
	spec := server.Spec.(*tool.MCPServer)
	return &Tool{ID: server.ID, Ref: server.Ref, Definition: &tool.Definition{Meta: spec.Meta, Auth: spec.Auth, MCP: &tool.MCPSource{Resolved: spec}}}
}

// keepPin gives an MCP tool that names no pinned definition the one that it had. Only [Draft.Offer] marks it as changed.
func keepPin(spec meta.Spec, previous *Entry) {
	definition, ok := spec.(*tool.Definition)
	if !ok || definition.MCP == nil {
		return
	}
	source := definition.MCP
	source.Changed = nil
	if previous == nil {
		return
	}
	if old := previous.Spec.(*tool.Definition).MCP; old != nil && old.Tool == source.Tool && (source.Pinned == nil && old.Server == source.Server || source.Pinned.Same(old.Pinned)) {
		source.Pinned, source.Changed = old.Pinned, old.Changed
	}
}

// Offer notes what a tool's server says of it now. The first offer is pinned; a different one waits for a builder.
func (d *Draft) Offer(entry *Entry, offer *tool.MCPOffer) error {
	definition := entry.Copy().(*tool.Definition)
	switch source := definition.MCP; {
	case source.Pinned == nil && offer.Gone:
		return errors.New("the server has no such tool")
	case source.Pinned == nil:
		source.Pinned = offer
	case source.Pinned.Same(offer):
		source.Changed = nil
	case !source.Changed.Same(offer):
		source.Changed = offer
	}
	d.discovering, d.Force = true, true // what a server offers is no builder's change
	defer func() { d.discovering = false }()
	return d.Put(Tools, definition)
}

// Accept pins what a tool's server offers in place of the old definition.
func (d *Draft) Accept(entry *Entry) error {
	definition := entry.Copy().(*tool.Definition)
	switch source := definition.MCP; {
	case source == nil || source.Changed == nil:
		return fault.Conflict.New("%s has no change to accept", entry.Name())
	case source.Changed.Gone:
		return fault.Conflict.New("the server no longer has this tool; delete it, or wait for it to come back")
	default:
		source.Pinned = source.Changed
	}
	return d.Put(Tools, definition)
}
