package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// resolve returns a tool as it is called: with its MCP server's auth, and with the pinned
// description and schemas wherever it has none of its own. A tool that has no pin comes back as it is.
func resolve(definition *tool.Definition, server *Entry) (*tool.Definition, error) {
	if definition.Pin() == nil {
		return definition, nil
	}
	resolved := *definition
	if definition.MCP != nil {
		if server == nil {
			return nil, fault.At("mcp.server", "there is no MCP server named %.100q", definition.MCP.Server)
		}
		source := *definition.MCP
		source.Resolved = server.Spec.(*tool.MCPServer)
		resolved.MCP, resolved.Auth = &source, source.Resolved.Auth
	}
	pinned := cmp.Or(definition.Pin().Pinned, &tool.MCPOffer{InputSchema: []byte(`{"type":"object","additionalProperties":true}`)})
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
	return &Tool{
		ID: server.ID, Ref: server.Ref, Definition: &tool.Definition{Meta: spec.Meta, Auth: spec.Auth, MCP: &tool.MCPSource{Resolved: spec}},
	}
}

// describedBy says who describes a tool that has a pin, and under which name.
func describedBy(definition *tool.Definition) (source, name string) {
	if definition.MCP != nil {
		return "MCP server " + definition.MCP.Server, fmt.Sprint(definition.MCP.MCPItem)
	}
	return "worker " + definition.Function.Worker, definition.Function.Name
}

// keepPin gives a tool that names no pinned definition the one that it had. Only [Draft.Offer] marks it as changed.
func keepPin(spec meta.Spec, previous *Entry) {
	if server, ok := spec.(*tool.MCPServer); ok && previous != nil {
		server.Pinned = cmp.Or(server.Pinned, previous.Spec.(*tool.MCPServer).Pinned)
	}
	definition, ok := spec.(*tool.Definition)
	if !ok || definition.Pin() == nil {
		return
	}
	pin := definition.Pin()
	pin.Changed = nil
	if previous == nil || previous.Spec.(*tool.Definition).Pin() == nil {
		return
	}
	old := previous.Spec.(*tool.Definition)
	source, name := describedBy(definition)
	oldSource, oldName := describedBy(old)
	if name == oldName && (pin.Pinned == nil && source == oldSource || pin.Pinned.Same(old.Pin().Pinned)) {
		*pin = *old.Pin()
	}
}

// Offer notes what a tool's server or worker says of it now. The first offer is pinned; a different one waits for a builder.
func (d *Draft) Offer(entry *Entry, offer *tool.MCPOffer) error {
	definition := entry.Copy().(*tool.Definition)
	switch source := definition.Pin(); {
	case source.Pinned == nil && offer.Gone:
		return errors.New("the server has no such tool")
	// A definition that could never be used has been shown to no model.
	case source.Pinned == nil, definition.MCP != nil && !offer.Gone && entry.Tool().Unusable != "":
		source.Pinned, source.Changed = offer, nil
	case source.Pinned.Same(offer):
		source.Changed = nil
	case !source.Changed.Same(offer):
		source.Changed = offer
	}
	return d.putDiscovered(Tools, definition)
}

func (d *Draft) putDiscovered(kind Kind, spec meta.Spec) error {
	d.discovering, d.Force = true, true // what a server offers is no builder's change
	defer func() { d.discovering = false }()
	return d.Put(kind, spec)
}

// Accept pins what a tool's server or worker offers in place of the old definition.
func (d *Draft) Accept(entry *Entry) error {
	definition := entry.Copy().(*tool.Definition)
	switch source := definition.Pin(); {
	case source == nil || source.Changed == nil:
		return fault.Conflict.New("%s has no change to accept", entry.Name())
	case source.Changed.Gone:
		return fault.Conflict.New("the server no longer has this tool; delete it, or wait for it to come back")
	default:
		source.Pinned = source.Changed
	}
	return d.Put(Tools, definition)
}
