package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

type kindRef struct {
	kind Kind
	ref  meta.Ref
}

func (s *Snapshot) index() {
	s.refs = map[kindRef]*Entry{}
	for kind, entries := range s.entries {
		for _, entry := range entries {
			s.refs[kindRef{kind, entry.Ref}] = entry
		}
	}
}

// ByRef returns an object whatever it is named now, or nil.
func (s *Snapshot) ByRef(kind Kind, ref meta.Ref) *Entry { return s.refs[kindRef{kind, ref}] }

// Unclaimed is a ref that no object has, for a name that none has.
func Unclaimed(name string) meta.Ref { return meta.Ref("?" + name) }

// RefOf is the ref of the object that has a name now. For any other name it is one that leads to no object.
func (s *Snapshot) RefOf(kind Kind, name string) meta.Ref {
	if entry := s.Lookup(kind, name); entry != nil {
		return entry.Ref
	}
	if s.ByRef(kind, meta.Ref(name)) != nil {
		return Unclaimed(name)
	}
	return meta.Ref(name)
}

// NameOf is an object's name now, or the one that it had if it is gone.
func (s *Snapshot) NameOf(kind Kind, ref meta.Ref, had string) string {
	if entry := s.ByRef(kind, meta.RefOr(ref, had)); entry != nil {
		return entry.Name()
	}
	return had
}

// PartyOf is whom a caller's records are of.
func (s *Snapshot) PartyOf(caller *tool.Caller) tool.Party {
	party := tool.Party{AgentRef: caller.Agent, User: caller.User.ID, UserPool: tool.UserOf(caller.User.Person()).Pool}
	party.Agent = s.NameOf(Agents, caller.Agent, "")
	return party
}

// FollowParty gives a record's agent the name that it has now.
func (s *Snapshot) FollowParty(p *tool.Party) { p.Agent = s.NameOf(Agents, p.AgentRef, p.Agent) }

// CalledName is the name now of the tool of a call, or of the workflow that it ran by itself.
func (s *Snapshot) CalledName(ref meta.Ref, had string) string {
	ref = meta.RefOr(ref, had)
	return s.NameOf(Tools, ref, s.NameOf(Workflows, ref, had))
}

// FollowApproval gives an approval the names that hold now.
func (s *Snapshot) FollowApproval(a *tool.Approval) {
	s.FollowParty(&a.Party)
	a.Tool, a.Approvers.Group = s.CalledName(a.ToolRef, a.Tool), s.NameOf(Groups, a.GroupRef, a.Approvers.Group)
}

// FollowCall gives a call the names that hold now.
func (s *Snapshot) FollowCall(call *tool.Call) {
	s.FollowParty(&call.Party)
	if call.Tool = s.CalledName(call.ToolRef, call.Tool); call.Approval != nil {
		s.FollowApproval(call.Approval)
	}
}

// FollowRun gives a run and its calls the names that hold now.
func (s *Snapshot) FollowRun(run *tool.Run) {
	s.FollowParty(&run.Party)
	run.App = s.NameOf(Apps, run.AppRef, run.App)
	for i := range run.Calls {
		s.FollowCall(&run.Calls[i])
	}
}

// Named returns what a conversation has seen as rules read it.
func (s *Snapshot) Named(seen tool.Seen) tool.Seen {
	if len(seen.Calls) == 0 {
		return seen
	}
	calls := map[string]int{}
	for ref, count := range seen.Calls {
		calls[s.NameOf(Tools, meta.Ref(ref), ref)] += count
	}
	return tool.Seen{Calls: calls, Labels: seen.Labels}
}

func refKey(kind Kind, name string) string { return string(kind) + "/" + name }

// refsOf lets a version be read again after the objects that it names have been renamed.
// It may leave out what the version before has already, as an agent may have thousands of tools.
func (d *Draft) refsOf(edit Edit) map[string]meta.Ref {
	entry := cmp.Or(edit.After, edit.Before)
	refs := map[string]meta.Ref{refKey(entry.Kind, entry.Name()): entry.Ref}
	if edit.After == nil {
		return refs
	}
	named := referencesOf(entry.Spec)
	if edit.Before != nil {
		_, named = withoutEqualEnds(referencesOf(edit.Before.Spec), named, func(a, b meta.Reference) bool {
			return a.Kind == b.Kind && *a.Name == *b.Name && d.base.Lookup(Kind(a.Kind), *a.Name) == d.next.Lookup(Kind(b.Kind), *b.Name)
		})
	}
	for _, r := range named {
		refs[refKey(Kind(r.Kind), *r.Name)] = d.next.RefOf(Kind(r.Kind), *r.Name)
	}
	return refs
}

// Deleted maps the refs of a kind's deleted objects to their last names, and those to the latest ref that had each.
func (s *Snapshot) Deleted(kind Kind) (names map[meta.Ref]string, refs map[string]meta.Ref, err error) {
	deletions, err := s.catalog.store.Deletions(s.Organisation, string(kind))
	names, refs = map[meta.Ref]string{}, map[string]meta.Ref{}
	for _, deletion := range slices.Backward(deletions) {
		ref := meta.RefOr(deletion.Refs[refKey(kind, deletion.Name)], deletion.Name)
		names[ref], refs[deletion.Name] = deletion.Name, ref
	}
	return names, refs, err
}

// version returns an earlier version of an object, with the present names of those that it refers to and without secrets.
func (s *Snapshot) version(entry *Entry, version int) (_ meta.Spec, changeID string, _ error) {
	versions, err := s.catalog.store.Versions(s.Organisation, entry.ID)
	i := slices.IndexFunc(versions, func(v store.Version) bool { return v.Version == version && v.Spec != nil })
	if i < 0 {
		return nil, "", cmp.Or(err, fault.NotFound.New("the %s %q has no version %d", entry.Kind.Singular(), entry.Name(), version))
	}
	spec, refs := entry.Kind.decode(versions[i].Spec), map[string]meta.Ref{}
	for _, earlier := range slices.Backward(versions[i:]) {
		maps.Copy(refs, earlier.Refs)
	}
	for _, r := range referencesOf(spec) {
		*r.Name = s.NameOf(Kind(r.Kind), refs[refKey(Kind(r.Kind), *r.Name)], *r.Name)
	}
	return spec, versions[i].ID, nil
}
