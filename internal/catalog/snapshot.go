package catalog

import (
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Entry is one version of an object. It is immutable.
type Entry struct {
	ID   string
	Kind Kind
	// Spec holds the secrets; Public does not.
	Spec   meta.Spec
	Public jsonvalue.Raw

	tool   func() *Tool
	source source
}

// Name is the object's name.
func (e *Entry) Name() string { return e.Spec.Metadata().Name }

// Description is a tool's own, or else its MCP server's, its workflow's or its action's.
func (e *Entry) Description() string {
	definition := e.Spec.(*tool.Definition)
	if source := definition.MCP; definition.Description == "" && source != nil && source.Pinned != nil {
		return source.Pinned.Description
	}
	if definition.Description == "" && e.source.workflow != nil {
		return e.source.workflow.Spec.(*Workflow).Description
	}
	return definition.WithPreset().Description
}

// Tool returns the compiled form of an entry of the kind Tools.
func (e *Entry) Tool() *Tool { return e.tool() }

// Copy returns the object without its secrets, for the caller to keep or change.
func (e *Entry) Copy() meta.Spec { return e.Kind.decode(e.Public) }

// Exported is a copy without what the server sets, as a config file has it.
func (e *Entry) Exported() meta.Spec {
	spec := e.Copy()
	*spec.Metadata() = meta.Meta{Name: e.Name()}
	return spec
}

// Snapshot is all of an organisation's objects at one moment. It is immutable.
type Snapshot struct {
	Organisation string
	revision     int64
	entries      map[Kind]map[string]*Entry
	compilers    map[tool.Type]tool.Compiler
	agents       sync.Map
}

// Find returns an object, or an error that suggests the nearest name.
func (s *Snapshot) Find(kind Kind, name string) (*Entry, error) {
	if entry := s.entries[kind][name]; entry != nil {
		return entry, nil
	}
	return nil, fault.NotFound.New("there is no %s named %.100q%s", kind.Singular(), name, fault.Suggest(name, keys(s.entries[kind])))
}

// Lookup returns an object, or nil.
func (s *Snapshot) Lookup(kind Kind, name string) *Entry { return s.entries[kind][name] }

// All yields the objects of a kind in no order.
func (s *Snapshot) All(kind Kind) iter.Seq[*Entry] { return maps.Values(s.entries[kind]) }

// List returns the objects of a kind, by name.
func (s *Snapshot) List(kind Kind) []*Entry {
	list := make([]*Entry, 0, len(s.entries[kind]))
	for _, name := range keys(s.entries[kind]) {
		list = append(list, s.entries[kind][name])
	}
	return list
}

// AgentOf returns the agent whose tools a caller has.
func (s *Snapshot) AgentOf(caller *tool.Caller) (*Agent, error) {
	if caller.Step != "" {
		return s.stepAgent(caller)
	}
	return s.Agent(caller.Agent, caller.App)
}

// Agent returns an agent with its tools, and with an app's beside them if one is named.
func (s *Snapshot) Agent(name, app string) (*Agent, error) {
	key := [2]string{name, app}
	if agent, ok := s.agents.Load(key); ok {
		return agent.(*Agent), nil
	}
	entry, publisher := s.Lookup(Agents, name), s.Lookup(Apps, app)
	var extra []AttachmentSpec
	switch {
	case entry == nil:
		return nil, fault.NotFound.New("there is no agent named %.100q", name)
	case publisher != nil:
		extra = publisher.Spec.(*App).Tools
	case app != "":
		return nil, fault.NotFound.New("there is no app named %.100q", app)
	}
	agent, _ := s.agents.LoadOrStore(key, s.join(entry, extra))
	return agent.(*Agent), nil
}

// AgentsByTool maps each attached tool to the agents that have it, themselves or through one of their apps.
func (s *Snapshot) AgentsByTool() map[string][]string {
	agents := map[string][]string{}
	add := func(agent string, attachments []AttachmentSpec) {
		for _, attachment := range attachments {
			if !slices.Contains(agents[attachment.Name], agent) {
				agents[attachment.Name] = append(agents[attachment.Name], agent)
			}
		}
	}
	for _, entry := range s.List(Agents) {
		add(entry.Name(), entry.Spec.(*AgentSpec).Tools)
	}
	for _, entry := range s.List(Apps) {
		app := entry.Spec.(*App)
		add(app.Agent, app.Tools)
	}
	return agents
}

func (s *Snapshot) successor() *Snapshot {
	next := &Snapshot{Organisation: s.Organisation, revision: s.revision + 1, compilers: s.compilers, entries: map[Kind]map[string]*Entry{}}
	for kind, entries := range s.entries {
		next.entries[kind] = maps.Clone(entries)
	}
	return next
}

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
