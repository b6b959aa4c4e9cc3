package catalog

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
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
	Ref  meta.Ref
	Kind Kind
	// Spec holds the secrets; Public does not.
	Spec   meta.Spec
	Public jsonvalue.Raw

	tool   func() *Tool
	source source
	// ownUsers is true for any app or identity provider but the organisation's first.
	ownUsers bool
}

// Name is the object's name.
func (e *Entry) Name() string { return e.Spec.Metadata().Name }

// Description is a tool's own, or else its MCP server's, its worker's, its workflow's or its action's.
func (e *Entry) Description() string {
	definition := e.Spec.(*tool.Definition)
	if source := definition.Pin(); definition.Description == "" && source != nil && source.Pinned != nil && source.Pinned.Description != "" {
		return source.Pinned.Description
	}
	if definition.Description == "" && e.source.workflow != nil {
		return e.source.workflow.Spec.(*Workflow).Description
	}
	return definition.WithDefaults().Description
}

// WrittenInputs is the input schema that a tool or its source spells out, if any. It needs no compiling.
func (e *Entry) WrittenInputs() jsonvalue.Raw {
	if resolved, err := e.source.resolve(e.Spec.(*tool.Definition)); err == nil {
		return resolved.InputSchema
	}
	return nil
}

// Tool returns the compiled form of an entry of the kind Tools.
func (e *Entry) Tool() *Tool { return e.tool() }

// Copy returns the object without its secrets, for the caller to keep or change.
func (e *Entry) Copy() meta.Spec { return e.Kind.decode(e.Public) }

// withSecrets is a copy to change and put back.
func (e *Entry) withSecrets() meta.Spec { return e.Kind.decode(jsonvalue.Encode(e.Spec)) }

// UserPool is the pool of the users that an app or an identity provider signs in.
func (e *Entry) UserPool() string {
	var named string
	switch spec := e.Spec.(type) {
	case *App:
		named = spec.UserPool
	case *IdentityProvider:
		named = spec.UserPool
	}
	switch {
	case named == tool.DefaultPool:
		return ""
	case named == "" && e.ownUsers:
		return e.ID
	}
	return named
}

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
	catalog      *Catalog
	refs         map[kindRef]*Entry
	// derived holds what is worked out from the entries when it is first needed.
	derived sync.Map
}

// Tag changes whenever one of the objects does.
func (s *Snapshot) Tag() string { return fmt.Sprint(s.Organisation, "-", s.revision) }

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

// AgentsByTool maps each attached tool to the agents that have it, themselves or through one of their apps.
func (s *Snapshot) AgentsByTool() map[string][]string {
	agents := map[string][]string{}
	add := func(agent string, attachments []AttachmentSpec) {
		for _, attachment := range s.spread(attachments) {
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
	next := &Snapshot{Organisation: s.Organisation, revision: s.revision + 1, catalog: s.catalog, entries: map[Kind]map[string]*Entry{}}
	for kind, entries := range s.entries {
		next.entries[kind] = maps.Clone(entries)
	}
	return next
}

func keys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// derive works a value out once for each key, which is of a type of the caller's own.
func derive[K comparable, V any](s *Snapshot, key K, work func() (V, error)) (V, error) {
	if known, ok := s.derived.Load(key); ok {
		return known.(V), nil
	}
	value, err := work()
	if err != nil {
		return value, err
	}
	known, _ := s.derived.LoadOrStore(key, value)
	return known.(V), nil
}

type usage struct{ countsCalls, fetches bool }

var counting = regexp.MustCompile(`conversation\W+calls`)

func (s *Snapshot) usage() usage {
	found, _ := derive(s, usage{}, func() (u usage, _ error) {
		for _, entry := range s.refs {
			u.countsCalls = u.countsCalls || counting.Match(entry.Public)
			switch spec := entry.Spec.(type) {
			case *tool.Definition:
				u.fetches = u.fetches || spec.Traits().AddressInput != ""
			case *AgentSpec:
				u.fetches = u.fetches || spec.Capabilities.ReadPages
			}
		}
		return u, nil
	})
	return found
}

// CountsCalls reports whether any expression may read conversation.calls.
func (s *Snapshot) CountsCalls() bool { return s.usage().countsCalls }

// Fetches reports whether any tool goes to an address that a model picks.
func (s *Snapshot) Fetches() bool { return s.usage().fetches }
