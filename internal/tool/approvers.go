package tool

import (
	"fmt"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

const maxApprovers = 10

// Approvers says which members of staff must approve. The zero value is any one of them.
type Approvers struct {
	Group string `json:"group,omitzero" doc:"Any group unless set."`
	Count int    `json:"count,omitzero" doc:"How many different people; 1 unless set."`
}

// Named reports whether it asks for more than any one member of staff. Only people can then answer, and no key.
func (a Approvers) Named() bool { return a.Group != "" || a.Count > 1 }

// Needed is the number of people.
func (a Approvers) Needed() int { return max(a.Count, 1) }

// Check takes whether the place where they stand asks staff at all, as naming them would otherwise do nothing.
func (a Approvers) Check(asksStaff bool) error {
	switch {
	case a.Count < 0 || a.Count > maxApprovers:
		return fault.At("approvers.count", "must be between 1 and %d", maxApprovers)
	case a.Named() && !asksStaff:
		return fault.At("approvers", "are for staff approval, which nothing here asks for")
	}
	return nil
}

// GroupReferences lists the groups that some controls name. prefix is the path of those, with its dot.
func GroupReferences(prefix string, own *Approvers, rules []Rule, limits []Limit) (references []meta.Reference) {
	add := func(approvers *Approvers, path string, args ...any) {
		if approvers != nil && approvers.Group != "" {
			references = append(references, meta.Reference{
				Kind: "groups", Path: prefix + fmt.Sprintf(path, args...) + "approvers.group", Name: &approvers.Group,
			})
		}
	}
	add(own, "")
	for i := range rules {
		add(&rules[i].Approvers, "rules[%d].", i)
	}
	for i := range limits {
		add(&limits[i].Approvers, "limits[%d].", i)
	}
	return references
}
