package selection

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/search"
)

// leaders is how many of the best matches bring companions along.
const leaders = 5

// withCompanions gives up to a quarter of the places to the tools that the best matches cannot do without, though the
// request does not speak of them.
func (x *index) withCompanions(agent *catalog.Agent, ranked []string, limit int, admit func(string) bool) []string {
	kept := ranked[:min(len(ranked), limit-limit/4)]
	var companions []string
	for _, name := range ranked[:min(len(kept), leaders)] {
		companions = append(companions, x.suppliers(agent, agent.Attachment(name), admit)...)
		companions = append(companions, x.usedWith(name, admit)...)
	}
	return firstDistinct(slices.Concat(kept, companions, ranked[len(kept):]), limit)
}

var identifier = regexp.MustCompile(`^(.+?)(?:[_-](?i:ids?|uuid|key|slug|number)|Ids?|IDs?|Key)$`)

func requiredInputs(t *catalog.Attachment) []string {
	var schema struct {
		Required []string `json:"required"`
	}
	_ = jsonvalue.Load(t.Visible, &schema) // it has been compiled
	return schema.Required
}

// suppliers finds, for each id that a tool needs, the read of its own group that best finds such things without one.
func (x *index) suppliers(agent *catalog.Agent, chosen *catalog.Attachment, admit func(string) bool) (names []string) {
	for _, input := range requiredInputs(chosen) {
		thing := identifier.FindStringSubmatch(input)
		if thing == nil {
			continue
		}
		stem := strings.ToLower(strings.TrimSuffix(thing[1], "y"))
		supplies := func(name string) bool {
			t := agent.Attachment(name)
			return t != nil && (strings.Contains(strings.ToLower(name), stem) || strings.Contains(string(t.OutputSchema), `"`+input+`"`)) &&
				admit(name) && t.Safety.IsRead() && groupOf(t.Definition) == groupOf(chosen.Definition) && !slices.Contains(requiredInputs(t), input)
		}
		for _, hit := range x.Search(search.Query{Text: "list search find " + thing[1], Mode: search.Keyword, Limit: 1, Filter: supplies}) {
			names = append(names, hit.ID)
		}
	}
	return names
}

// usedWith finds the tool that has answered most of the same requests, if that is more than one.
func (x *index) usedWith(name string, admit func(string) bool) (best []string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	own, most := setOf(x.indexed[name].examples), 2
	if len(own) < most {
		return nil
	}
	for other, t := range x.indexed {
		shared := 0
		for _, example := range t.examples {
			if own[example] {
				shared++
			}
		}
		if (shared > most || shared == most && (best == nil || other < best[0])) && other != name && admit(other) {
			best, most = []string{other}, shared
		}
	}
	return best
}
