package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// An entry {mcp_server: NAME} stands for the server's tools in the catalogue. They are made when it first lists
// them, so that each has versions, controls and a pin like any other, and what it adds later has none and is off.

func (a *AttachmentSpec) checkWhole() error {
	var faults fault.Fields
	if faults.Nest("", a.Check()); len(a.Inputs) > 0 {
		faults.Add("inputs", "are one tool's; give that tool an entry of its own, by name")
	}
	controls := a.Controls
	_, err := policy.Compile(policy.Spec{Place: policy.OnEntry, Facts: controls.Facts, Rules: controls.Rules, Limits: controls.Limits}, nil)
	faults.Nest("", err)
	_, err = compileShaping(a.Output.settings())
	faults.Nest("output", err)
	return faults.Err()
}

func sourceIn(entry *Entry) *tool.MCPSource { return entry.Spec.(*tool.Definition).MCP }

// ToolsOf lists a server's, by name.
func (s *Snapshot) ToolsOf(server string) (tools []*Entry) {
	for entry := range s.All(Tools) {
		if source := sourceIn(entry); source != nil && source.Server == server {
			tools = append(tools, entry)
		}
	}
	slices.SortFunc(tools, func(a, b *Entry) int { return cmp.Compare(a.Name(), b.Name()) })
	return tools
}

// wholeIn lists the servers that entries attach.
func (s *Snapshot) wholeIn(entries []AttachmentSpec) (servers []*Entry) {
	for i := range entries {
		if server := s.Lookup(MCPServers, entries[i].MCPServer); server != nil && !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	return servers
}

// spread puts an entry for each of a server's tools in the place of the server's. What an entry by name
// attaches is not attached again under another name, which would get around that entry's controls.
func (s *Snapshot) spread(entries []AttachmentSpec) (spread []AttachmentSpec) {
	if len(s.wholeIn(entries)) == 0 {
		return entries
	}
	type offered struct {
		server string
		tool.MCPItem
	}
	attached := map[offered]bool{}
	for _, entry := range entries {
		if named := s.Lookup(Tools, entry.Name); named != nil && sourceIn(named) != nil {
			attached[offered{sourceIn(named).Server, sourceIn(named).MCPItem}] = true
		}
	}
	for _, entry := range entries {
		if entry.MCPServer == "" {
			entry.under = s.covering(entries, entry.Name)
			spread = append(spread, entry)
			continue
		}
		for _, t := range s.ToolsOf(entry.MCPServer) {
			key := offered{entry.MCPServer, sourceIn(t).MCPItem}
			if single, taken := entry.forOne(t); taken && !attached[key] {
				attached[key], spread = true, append(spread, single)
			}
		}
	}
	return spread
}

// covering lists the servers' entries that take a tool, as they hold for it.
func (s *Snapshot) covering(entries []AttachmentSpec, name string) (covering []AttachmentSpec) {
	t := s.Lookup(Tools, name)
	for _, entry := range entries {
		if t != nil && sourceIn(t) != nil && sourceIn(t).Server == entry.MCPServer {
			if single, taken := entry.forOne(t); taken {
				covering = append(covering, single)
			}
		}
	}
	return covering
}

// forOne is a server's entry as it holds for one of its tools. That of the resources keeps the patterns, to judge each URI by.
func (a AttachmentSpec) forOne(t *Entry) (_ AttachmentSpec, taken bool) {
	source, patterns := sourceIn(t), a.Patterns
	a.Name, a.MCPServer, a.Patterns = t.Name(), "", tool.Patterns{}
	taken = patterns.Take(t.Name(), source.Tool, source.Prompt)
	if !source.Resources || !(tool.Patterns{Except: patterns.Except}).Take(t.Name()) {
		return a, taken
	}
	if a.Except = patterns.Except; !taken {
		a.Only = patterns.Only
	}
	byURI := slices.ContainsFunc(a.Only, func(pattern string) bool { return strings.Contains(pattern, ":") })
	return a, taken || byURI || slices.ContainsFunc(source.Pinned.Shown().Names, func(name string) bool { return patterns.Take(name) })
}

type awaitedKey struct{}

// Awaited lists the servers that something attaches whole, and whose tools have yet to be made. It is not for a draft.
func (s *Snapshot) Awaited() []*Entry {
	awaited, _ := derive(s, awaitedKey{}, func() (servers []*Entry, _ error) {
		for _, kind := range []Kind{Agents, Apps, Workflows} {
			for _, entry := range s.List(kind) {
				for _, list := range attachmentsOf(entry.Spec) {
					servers = append(servers, slices.DeleteFunc(s.wholeIn(*list.specs), func(server *Entry) bool {
						return slices.Contains(servers, server) || s.Taken(server)
					})...)
				}
			}
		}
		return servers, nil
	})
	return awaited
}

// Taken reports whether a server's offers have been accepted as a whole, and some of its tools are still there.
func (s *Snapshot) Taken(server *Entry) bool {
	return server.Spec.(*tool.MCPServer).Pinned != nil && len(s.ToolsOf(server.Name())) > 0
}

// Take makes a tool of each offer that has none, in the server's toolbox, and pins its instructions.
// A tool has the server's own name for it unless that clashes, as the names in contested are about to.
func (d *Draft) Take(server *Entry, offers *tool.Offers, contested map[string]bool) error {
	held, clashes := map[tool.MCPItem]bool{}, map[string]bool{}
	for entry := range d.next.All(Tools) {
		if source := sourceIn(entry); source != nil && source.Server == server.Name() {
			held[source.MCPItem] = true
		} else if source != nil {
			clashes[source.Tool] = true
		}
	}
	for _, item := range offers.Items {
		if held[item.MCPItem] {
			continue
		}
		name := tool.LegalName(item.Tool)
		if item.Tool == "" || tool.IsReserved(item.Tool) || clashes[item.Tool] || contested[item.Tool] || d.next.Lookup(Tools, name) != nil {
			name = item.NameAt(server.Name())
		}
		for d.next.Lookup(Tools, name) != nil {
			name = tool.LegalName(name + "_")
		}
		source := &tool.MCPSource{Server: server.Name(), MCPItem: item.MCPItem, Pin: tool.Pin{Pinned: &item.Offer}}
		definition := &tool.Definition{Meta: meta.Meta{Name: name}, Toolbox: server.Name(), MCP: source}
		if item.Tool == "" {
			definition.Safety = tool.SafeRead
		}
		if err := d.putDiscovered(Tools, definition); err != nil {
			return err
		}
	}
	pinned := server.withSecrets().(*tool.MCPServer)
	pinned.Pinned = &tool.ServerPin{Instructions: offers.Instructions}
	return d.putDiscovered(MCPServers, pinned)
}

// fateOfServersTools says which tools a prune keeps though no file lists them, as their server is attached whole,
// and which go with their server though the file has no list of tools.
func (d *Draft) fateOfServersTools(sections map[Kind]section) (kept, dropped map[*Entry]bool) {
	whole := map[string]bool{}
	for _, kind := range []Kind{Agents, Apps, Workflows} {
		specs := sections[kind].specs
		for entry := range d.next.All(kind) {
			if !sections[kind].listed {
				specs = append(specs, entry.Spec)
			}
		}
		for _, spec := range specs {
			for _, list := range attachmentsOf(spec) {
				for _, attachment := range *list.specs {
					whole[attachment.MCPServer] = true
				}
			}
		}
	}
	kept, dropped = map[*Entry]bool{}, map[*Entry]bool{}
	for server := range d.next.All(MCPServers) {
		named := func(spec meta.Spec) bool { return spec.Metadata().Name == server.Name() }
		stays := !sections[MCPServers].listed || slices.ContainsFunc(sections[MCPServers].specs, named)
		for _, entry := range d.next.ToolsOf(server.Name()) {
			if server.Spec.(*tool.MCPServer).Pinned != nil && entry.Spec.(*tool.Definition).Toolbox != "" {
				kept[entry], dropped[entry] = stays && whole[server.Name()], !stays && !sections[Tools].listed
			}
		}
	}
	return kept, dropped
}

// ServerInstructions is what the agent's whole servers tell a model, of those that the caller has any use of.
func (a *Agent) ServerInstructions(caller *tool.Caller) string {
	var parts []string
	for _, server := range a.Servers {
		pinned := server.Spec.(*tool.MCPServer).Pinned
		usable := func(t *Attachment) bool {
			return t.MCP != nil && t.MCP.Server == server.Name() && t.Withheld(caller) == ""
		}
		switch {
		case pinned == nil || pinned.Instructions == "" || !slices.ContainsFunc(a.Attachments(), usable):
		case len(a.Servers) == 1 && caller.Channel == tool.ChannelMCP:
			return pinned.Instructions
		default:
			parts = append(parts, "The MCP server "+server.Name()+" says of its tools:\n\n"+pinned.Instructions)
		}
	}
	return strings.Join(parts, "\n\n")
}
