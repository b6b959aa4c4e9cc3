package catalog

import (
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

const maxGroupEntries = 10_000

// Group is a set of members, who reach agents and approve calls together.
type Group struct {
	meta.Meta
	Description    string   `json:"description,omitzero"`
	Members        []string `json:"members,omitempty" doc:"Email addresses. One that is no member's yet counts once they join."`
	ProviderGroups []string `json:"provider_groups,omitempty" doc:"Whoever single sign-on puts in one of these is in the group too."`
}

// Check implements [meta.Spec].
func (g *Group) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(g.Name))
	if len(g.Members)+len(g.ProviderGroups) > maxGroupEntries {
		return fault.At("members", "there can be at most %d members and provider groups", maxGroupEntries)
	}
	for i := range g.Members {
		g.Members[i] = NormalEmail(g.Members[i])
		faults.Nest(fault.Index("members", i), CheckEmail(g.Members[i]))
	}
	for i, name := range g.ProviderGroups {
		faults.Nest(fault.Index("provider_groups", i), tool.CheckLabel(name))
	}
	return faults.Err()
}

// NormalEmail is an address as accounts and groups keep it.
func NormalEmail(email string) string { return strings.ToLower(strings.TrimSpace(email)) }

// CheckEmail accepts a bare address.
func CheckEmail(email string) error {
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || tool.CheckLabel(email) != nil {
		return fault.At("", "must be an email address")
	}
	return nil
}

// GroupsOf names the groups of a member, whom single sign-on last put in the groups provided.
func (s *Snapshot) GroupsOf(email string, provided []string) []string {
	names := []string{}
	for _, entry := range s.List(Groups) {
		if group := entry.Spec.(*Group); slices.Contains(group.Members, email) || overlap(group.ProviderGroups, provided) {
			names = append(names, group.Name)
		}
	}
	return names
}

func overlap(some, others []string) bool {
	return slices.ContainsFunc(some, func(name string) bool { return slices.Contains(others, name) })
}

// Access limits an agent to some members.
type Access struct {
	Groups []string `json:"groups,omitempty" doc:"With none, no member reaches the agent."`
}

// Admits reports whether a member of some groups may use the agent. No access admits every member.
func (a *Access) Admits(groups []string) bool { return a == nil || overlap(a.Groups, groups) }

const groupsClaim = "auth.groups"

// renameGroup follows a rename in the usual test of membership, and refuses one that it would miss.
func renameGroup(source, from, to string) (string, error) {
	quoted := `(['"])` + regexp.QuoteMeta(from) + `(['"])`
	if !strings.Contains(source, groupsClaim) {
		return source, nil
	}
	next := regexp.MustCompile(quoted+`(\s+in\s+auth\.groups\b)`).ReplaceAllString(source, "${1}"+to+"${2}${3}")
	if regexp.MustCompile(quoted).MatchString(next) {
		return source, fmt.Errorf("%s may name the group; write each test as '%s' in %s first", source, from, groupsClaim)
	}
	return next, nil
}
