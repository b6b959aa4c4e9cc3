package records

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// RuleUsage is how often a rule matched one tool's calls, and what people then decided.
type RuleUsage struct {
	Tool     string `json:"tool"`
	Rule     string `json:"rule"`
	Matched  int    `json:"matched"`
	Watched  int    `json:"watched" doc:"Of those, the calls at which it was not enforced."`
	Approved int    `json:"approved"`
	Denied   int    `json:"denied" doc:"By a person."`
}

// RuleUsage counts the matching calls for each tool and rule, the most frequent first.
func (s *Service) RuleUsage(ctx context.Context, organisation string, f store.CallFilter) ([]RuleUsage, error) {
	snapshot, err := s.ofCalls(organisation, &f)
	if err != nil {
		return nil, err
	}
	groups, err := s.store.Log(ctx).Matches(organisation, f)
	var usages []RuleUsage
	places := map[[2]string]int{}
	for _, group := range groups {
		name := snapshot.CalledName(group.Tool, string(group.Tool))
		for _, match := range group.Rules {
			key := [2]string{name, match.Name}
			if _, seen := places[key]; !seen {
				places[key], usages = len(usages), append(usages, RuleUsage{Tool: name, Rule: match.Name})
			}
			usage := &usages[places[key]]
			switch usage.Matched += group.Calls; {
			case !match.Enforced:
				usage.Watched += group.Calls
			case match.Then == tool.Deny:
			case group.Verdict == tool.Approved:
				usage.Approved += group.Calls
			case group.Verdict == tool.Denied:
				usage.Denied += group.Calls
			}
		}
	}
	slices.SortFunc(usages, func(a, b RuleUsage) int {
		return cmp.Or(b.Matched-a.Matched, strings.Compare(a.Tool, b.Tool), strings.Compare(a.Rule, b.Rule))
	})
	return usages, err
}
