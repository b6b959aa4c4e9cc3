package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Agent is an agent joined to its tools as they are in one snapshot. A workflow's step is one too, with just the step's tools.
type Agent struct {
	*AgentSpec
	// ID is whom limits and budgets count towards.
	ID string
	// Snapshot is the moment that the agent is of.
	Snapshot *Snapshot
	// Servers are the MCP servers that it has whole.
	Servers []*Entry

	// entries are the agent's own. around are those of the agent and the model steps that a step is inside, which hold for it too.
	entries     []AttachmentSpec
	around      [][]AttachmentSpec
	attachments map[string]func() *Attachment
	all         func() []*Attachment
	// indirect holds the tools that are reached as facts or steps.
	indirect sync.Map
}

type agentKey struct {
	agent, app meta.Ref
	frames     string
}

// AgentOf returns the agent whose tools a caller has.
func (s *Snapshot) AgentOf(caller *tool.Caller) (*Agent, error) {
	if caller.Step == "" {
		return s.agent(caller.Agent, caller.App)
	}
	return derive(s, agentKey{
		caller.Agent, caller.App, fmt.Sprint(caller.Frame, caller.Outer),
	}, func() (*Agent, error) { return s.stepAgent(caller) })
}

// AgentOrNone returns an agent with no tools and no rules for the empty ref.
func (s *Snapshot) AgentOrNone(ref, app meta.Ref) (*Agent, error) {
	if ref != "" {
		return s.agent(ref, app)
	}
	return derive(s, agentKey{}, func() (*Agent, error) { return s.join(&Agent{AgentSpec: new(AgentSpec)}), nil })
}

// agent has an app's tools beside its own if one is given.
func (s *Snapshot) agent(ref, app meta.Ref) (*Agent, error) {
	return derive(s, agentKey{agent: ref, app: app}, func() (*Agent, error) {
		entry, publisher := s.ByRef(Agents, ref), s.ByRef(Apps, app)
		switch {
		case entry == nil:
			return nil, fault.NotFound.New("there is no agent named %.100q", strings.TrimPrefix(string(ref), string(Unclaimed(""))))
		case publisher == nil && app != "":
			return nil, fault.NotFound.New("the app has been deleted")
		}
		agent := &Agent{AgentSpec: entry.Spec.(*AgentSpec), ID: entry.ID}
		if agent.entries = agent.Tools; publisher != nil {
			agent.entries = slices.Concat(agent.Tools, publisher.Spec.(*App).Tools)
		}
		return s.join(agent), nil
	})
}

// join compiles nothing yet, so that a change to one tool costs little however many there are.
func (s *Snapshot) join(agent *Agent) *Agent {
	agent.Snapshot, agent.attachments = s, map[string]func() *Attachment{}
	agent.Servers, agent.entries = s.wholeIn(agent.entries), s.spread(agent.entries)
	for i, outer := range agent.around {
		agent.around[i] = s.spread(outer)
	}
	var names []string
	for _, spec := range agent.entries {
		if attached := s.entries[Tools][spec.Name]; attached != nil && agent.attachments[spec.Name] == nil {
			agent.attachments[spec.Name] = sync.OnceValue(func() *Attachment { return agent.attach(attached.tool(), spec) })
			names = append(names, spec.Name)
		}
	}
	for _, definition := range agent.Capabilities.definitions() {
		agent.attachments[definition.Name] = sync.OnceValue(func() *Attachment { return s.attachCapability(agent, definition) })
		names = append(names, definition.Name)
	}
	agent.all = sync.OnceValue(func() (all []*Attachment) {
		for _, name := range names {
			all = append(all, agent.Attachment(name))
		}
		return all
	})
	return agent
}

// Attachment returns an attached tool, or nil.
func (a *Agent) Attachment(name string) *Attachment {
	if attachment := a.attachments[name]; attachment != nil {
		return attachment()
	}
	return nil
}

// Attachments returns all attached tools in the agent's order, and then its capabilities. The caller must not change the list.
func (a *Agent) Attachments() []*Attachment { return a.all() }

func entriesFor(name string, lists ...[]AttachmentSpec) (entries []AttachmentSpec) {
	for _, list := range lists {
		if i := slices.IndexFunc(list, func(entry AttachmentSpec) bool { return entry.Name == name }); i >= 0 {
			entries = append(entries, list[i])
		}
	}
	return entries
}

func (a *Agent) attach(t *Tool, spec AttachmentSpec) *Attachment {
	return a.govern(Attach(t, spec, entriesFor(t.Name, a.around...)...))
}

func (a *Agent) govern(attachment *Attachment) *Attachment {
	if attachment.AfterUntrusted = a.AfterUntrusted; len(a.Rules) > 0 {
		own, err := a.policy()
		attachment.Policies, attachment.problem = append(attachment.Policies, own), cmp.Or(attachment.problem, err)
	}
	return attachment
}

// Try returns an unsaved version of a tool as the agent would have it.
func (a *Agent) Try(draft *Tool, stored *Attachment) *Attachment {
	switch {
	case draft.entry != nil:
		return a.attach(draft, *draft.entry)
	case stored == nil:
		return a.attach(draft, AttachmentSpec{})
	}
	return a.attach(draft, stored.Spec)
}

// ForFact returns any tool of the organisation, with the agent's entries for it if there are any. The
// agent's own rules are left out: they are about what the model does, and it never sees a fact.
func (a *Agent) ForFact(name string) *Attachment { return a.unattached(name, false) }

// ForStep returns any tool as a step of one of the agent's workflows has it.
func (a *Agent) ForStep(name string) *Attachment { return a.unattached(name, true) }

func (a *Agent) unattached(name string, governed bool) *Attachment {
	key := fmt.Sprint(governed, name)
	known, ok := a.indirect.Load(key)
	if !ok {
		entry := a.Snapshot.Lookup(Tools, name)
		if entry == nil {
			return nil
		}
		attachment := Attach(entry.Tool(), AttachmentSpec{}, entriesFor(name, append([][]AttachmentSpec{a.entries}, a.around...)...)...)
		if governed {
			a.govern(attachment)
		}
		known, _ = a.indirect.LoadOrStore(key, attachment)
	}
	return known.(*Attachment)
}

// Reaches reports whether a tool is attached to the agent or one of its apps, or is a step of one of its workflows.
func (a *Agent) Reaches(name string) bool {
	if a.attachments[name] != nil {
		return true
	}
	entries := a.entries
	for app := range a.Snapshot.All(Apps) {
		if spec := app.Spec.(*App); spec.Agent == a.Name {
			entries = slices.Concat(entries, a.Snapshot.spread(spec.Tools))
		}
	}
	return slices.ContainsFunc(entries, func(entry AttachmentSpec) bool {
		attached := a.Snapshot.Lookup(Tools, entry.Name)
		return entry.Name == name ||
			attached != nil && slices.Contains(a.Snapshot.reach(attached.source.workflow), a.Snapshot.Lookup(Tools, name))
	})
}

// Asks reports whether one of the agent's tools, or a step of one of its workflows, puts an event to the page.
func (a *Agent) Asks(event string) bool {
	asks := func(t *Tool) bool { return t.Traits.Event != nil && t.Traits.Event.Name == event }
	return slices.ContainsFunc(a.Attachments(), func(attached *Attachment) bool {
		if attached.Workflow == nil {
			return asks(attached.Tool)
		}
		steps := a.Snapshot.reach(a.Snapshot.Lookup(Workflows, attached.Workflow.Name))
		return slices.ContainsFunc(steps, func(inner *Entry) bool { return asks(inner.Tool()) })
	})
}

// PersonalConnections names those at which users connect their own accounts for the agent's tools and their workflows' steps.
func (a *Agent) PersonalConnections() (names []string) {
	for _, spec := range a.entries {
		if attached := a.Snapshot.Lookup(Tools, spec.Name); attached != nil {
			for _, entry := range a.Snapshot.needed(attached, a.entries) {
				if auth := entry.Tool().Auth; auth.EndUser && !slices.Contains(names, auth.Name) {
					names = append(names, auth.Name)
				}
			}
		}
	}
	return names
}
