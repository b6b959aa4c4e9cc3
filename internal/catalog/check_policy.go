package catalog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

// namesTools reports whether an object has expressions or facts that a change to any tool can break.
func namesTools(entry *Entry) bool {
	return bytes.Contains(entry.Public, []byte(`"facts":`)) || counting.Match(entry.Public)
}

func (s *Snapshot) checkAttachment(attached *Entry, spec AttachmentSpec, list []AttachmentSpec) error {
	a := Attach(attached.tool(), spec)
	if a.problem != nil || a.Unusable != "" {
		return a.problem
	}
	return s.checkPolicy(spec.Name, a.Policies[len(a.Policies)-1], list)
}

func (s *Snapshot) checkAgentRules(agent *AgentSpec) error {
	if len(agent.Rules) == 0 {
		return nil
	}
	compiled, err := agent.policy()
	if err == nil {
		err = s.checkPolicy("", compiled, nil)
	}
	var faults fault.Fields
	faults.Nest("", err)
	for i := range faults {
		faults[i].Path = strings.TrimPrefix(faults[i].Path, "controls.")
	}
	return faults.Err()
}

// checkPolicy holds the policy of the tool named subject against the other tools, and the entries that stand beside it.
func (s *Snapshot) checkPolicy(subject string, p *policy.Policy, entries []AttachmentSpec) error {
	var faults fault.Fields
	for _, e := range p.Expressions {
		counted, _ := e.Members(rule.Calls)
		for _, name := range counted {
			if _, err := s.Find(Tools, name); !tool.IsReserved(name) && name != subject {
				faults.Nest(e.Path, err)
			}
		}
	}
	for i, fact := range p.OwnFacts() {
		if fact.Tool != "" {
			faults.Nest(fault.Index("controls.facts", i), s.checkFact(subject, fact.Source, entries))
		}
	}
	return faults.Err()
}

func (s *Snapshot) checkFact(subject string, fact tool.Source, entries []AttachmentSpec) error {
	read, err := s.Find(Tools, fact.Tool)
	if err != nil {
		return fault.Under("tool", err)
	}
	for _, inner := range s.needed(read, entries) {
		t := inner.Tool()
		i := slices.IndexFunc(entries, func(entry AttachmentSpec) bool { return entry.Name == t.Name })
		switch {
		case t.Name == subject:
			return fault.At("tool", "forms a cycle: reading %s leads back to %s", fact.Tool, subject)
		case !t.Safety.IsRead():
			return fault.At("tool", "%s changes something, and a fact only reads; set read_only on it if it does not", t.Name)
		case Attach(t, AttachmentSpec{}).MayAsk(), i >= 0 && Attach(t, entries[i]).MayAsk():
			return fault.At("tool", "%s can need an approval, and nobody is asked about a fact", t.Name)
		case t.Traits.Event != nil:
			return fault.At("tool", "%s is answered by the visitor's page, which could say anything", t.Name)
		}
	}
	return fault.Under("inputs", read.Tool().checkMapped(fact.Inputs))
}

// needed lists a tool and all that a call of it calls in turn: steps, and the facts of the tools and of their entries.
func (s *Snapshot) needed(first *Entry, entries []AttachmentSpec) []*Entry {
	needed := []*Entry{first}
	for i := 0; i < len(needed); i++ {
		next := s.reach(needed[i].source.workflow)
		facts := needed[i].Spec.(*tool.Definition).Controls.Facts
		for _, entry := range entries {
			if entry.Name == needed[i].Name() {
				facts = slices.Concat(facts, entry.Controls.Facts)
			}
		}
		for _, fact := range facts {
			next = append(next, s.Lookup(Tools, fact.Tool))
		}
		for _, entry := range next {
			if entry != nil && !slices.Contains(needed, entry) {
				needed = append(needed, entry)
			}
		}
	}
	return needed
}
