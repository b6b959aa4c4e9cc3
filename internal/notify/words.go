package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// PageOf is where someone signs in and decides an approval. Opening it decides nothing.
func PageOf(publicURL, organisation, approvalID string) string {
	page := publicURL + "/approve/" + approvalID
	if organisation != access.DefaultOrganisation {
		page += "?organisation=" + organisation
	}
	return page
}

// part is a heading, and text that may be a model's or a user's.
type part struct{ heading, text string }

// partsOf is what an approver is shown.
func partsOf(approval *tool.Approval) []part {
	var facts []string
	for _, name := range slices.Sorted(maps.Keys(approval.Facts)) {
		facts = append(facts, name+": "+string(approval.Facts[name]))
	}
	return slices.DeleteFunc([]part{
		{"Agent", approval.Agent}, {"For", cmp.Or(approval.Member, approval.User)}, {"Why", strings.Join(approval.Why, "\n")},
		{"Facts", strings.Join(facts, "\n")}, {"What will run", strings.TrimSpace(approval.Prompt)},
	}, func(p part) bool { return p.text == "" })
}

// standing says how far an approval is. It differs for each state that one can be in.
func standing(a *tool.Approval) string {
	switch a.Status {
	case tool.Approved:
		return "Approved by " + a.DecidedBy + "."
	case tool.Denied:
		return "Denied by " + a.DecidedBy + "."
	case tool.Expired:
		return "Expired. The call did not run."
	case tool.Withdrawn:
		return "Cancelled. The call did not run."
	}
	needs := fmt.Sprintf("Needs %d from %s by %s.", a.Approvers.Needed(), cmp.Or(a.Approvers.Group, "staff"), moment(a.ExpiresAt))
	if len(a.ApprovedBy) > 0 {
		needs += " Approved so far by " + strings.Join(a.ApprovedBy, ", ") + "."
	}
	return needs
}

func moment(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }
