package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Case is all that a decision depends on.
type Case struct {
	// Policies are the tool's, its entries' and its agent's.
	Policies  []*Policy
	Variables rule.Variables
	Facts     Facts
	// AfterUntrusted is what happens to a call that an untrusted result may have asked for.
	AfterUntrusted tool.Effect
	// Write is true if the call changes something.
	Write bool
	// NewAddress is true if it fetches an address that the model made up.
	NewAddress bool
}

// Decision is what is to happen to a call. A refusal is stricter than any approval.
type Decision struct {
	Refusal *tool.Error
	Asks    []Ask
	Rules   []RuleOutcome
	// Used maps what the matching rules read of the facts, such as facts.order.total, to its value.
	Used map[string]jsonvalue.Raw
}

// Ask is one reason for which a person must approve.
type Ask struct {
	Who tool.Approver
	// Key is what an approval covers. It and Why are empty when every call needs one.
	Key, Why string
	// By is set if a rule or a limit names its own approvers.
	By tool.Approvers
}

// AfterUntrusted is the key of the approvals that an untrusted result brings about.
const AfterUntrusted = "after_untrusted"

// RuleOutcome is how one rule answers a call.
type RuleOutcome struct {
	tool.Rule
	Place string `json:"place" enum:"tool,entry,agent"`
	Fired bool   `json:"fired"`
	Error string `json:"error,omitzero" doc:"An enforced rule that fails denies the call."`
}

// Decide applies every rule, so that the record and the model get all reasons and not just the first.
func Decide(c Case) (d Decision) {
	var denials []string
	for _, p := range c.Policies {
		if p.Approver == tool.ByUser || p.Approver == tool.ByStaff {
			d.Asks = append(d.Asks, Ask{Who: p.Approver})
		}
		if err := c.Facts.failure(p.required); err != nil {
			d.Refuse(tool.FactUnavailable.Errorf("the call was not made, as %v", err))
		}
		c.Variables.Facts = c.Facts.Of(p.Facts)
		for _, r := range p.Rules {
			switch outcome := d.apply(p, r, &c); {
			case !r.Enforced():
			case outcome.Error != "":
				denials = append(denials, "a rule could not be evaluated, so the call is denied: "+outcome.Error)
			case outcome.Fired && r.Then == tool.Deny:
				denials = append(denials, denial(r.Rule))
			case outcome.Fired:
				d.Asks = append(d.Asks, Ask{r.Then.Approver(), r.key, cmp.Or(r.Reason, r.Title()), r.Approvers})
			}
		}
	}
	switch why := c.suspicion(); {
	case why == "" || c.AfterUntrusted == tool.Allow:
	case c.AfterUntrusted == tool.Deny:
		denials = append(denials, why+", so it is not allowed in this conversation")
	default:
		d.Asks = append(d.Asks, Ask{Who: cmp.Or(c.AfterUntrusted, tool.UserApproval).Approver(), Key: AfterUntrusted, Why: why})
	}
	if len(denials) > 0 {
		d.Refuse(tool.PolicyDenied.Errorf("%s", strings.Join(slices.Compact(denials), "; ")))
	}
	return d
}

func denial(r tool.Rule) string {
	if r.Name == "" {
		return cmp.Or(r.Reason, "a rule denies this call")
	}
	return cmp.Or(r.Reason, "the rule "+r.Name+" denies this call")
}

func (d *Decision) apply(p *Policy, r Rule, c *Case) RuleOutcome {
	outcome, err := RuleOutcome{Rule: r.Rule, Place: p.Place}, c.Facts.failure(r.needs)
	if err == nil {
		outcome.Fired, err = r.Condition.Holds(&c.Variables)
	}
	if err != nil {
		outcome.Error = err.Error()
	}
	if outcome.Fired && r.Enforced() {
		for _, path := range r.Condition.Paths(rule.Facts) {
			d.use(path, c.Variables.Facts)
		}
	}
	d.Rules = append(d.Rules, outcome)
	return outcome
}

// use notes the value at a path, or as far along it as there are objects.
func (d *Decision) use(path rule.Path, facts jsonvalue.Object) {
	var value jsonvalue.Value = facts
	depth := 1
	for ; depth < len(path); depth++ {
		object, isObject := value.(jsonvalue.Object)
		if !isObject {
			break
		}
		value = object[path[depth]]
	}
	if d.Used == nil {
		d.Used = map[string]jsonvalue.Raw{}
	}
	d.Used[strings.Join(path[:depth], ".")] = jsonvalue.Encode(value)
}

// suspicion says why the call may be the work of an untrusted result rather than of the user.
func (c *Case) suspicion() string {
	source, exposed := c.Variables.Seen.Labels[tool.Untrusted]
	if !exposed {
		return ""
	}
	after := "untrusted text"
	if source.Tool != "" {
		after = fmt.Sprintf("untrusted text from %s (%s)", source.Tool, source.Call)
	}
	switch {
	case c.Write:
		return "This changes something after " + after
	case c.NewAddress && c.Variables.Seen.Has(tool.Private):
		return "This fetches a new address after private data and " + after
	}
	return ""
}

// Refuse keeps the first refusal.
func (d *Decision) Refuse(refusal *tool.Error) { d.Refusal = cmp.Or(d.Refusal, refusal) }

// Effect is the strictest thing that the decision calls for.
func (d *Decision) Effect() tool.Effect {
	switch {
	case d.Refusal != nil:
		return tool.Deny
	case len(d.Of(tool.ByStaff)) > 0:
		return tool.StaffApproval
	case len(d.Asks) > 0:
		return tool.UserApproval
	}
	return tool.Allow
}

// Of lists what one approver is asked.
func (d *Decision) Of(who tool.Approver) []Ask {
	return slices.DeleteFunc(slices.Clone(d.Asks), func(ask Ask) bool { return ask.Who != who })
}

// Address gives each staff approval that names no approvers to those of each policy that does. So an entry adds to its tool's.
func Address(asks []Ask, policies []*Policy) (addressed []Ask) {
	for _, ask := range asks {
		before := len(addressed)
		for _, p := range policies {
			if ask.Who == tool.ByStaff && !ask.By.Named() && p.Approvers.Named() {
				addressed = append(addressed, Ask{ask.Who, ask.Key, ask.Why, p.Approvers})
			}
		}
		if len(addressed) == before {
			addressed = append(addressed, ask)
		}
	}
	return addressed
}

// Matches lists the rules that matched.
func (d *Decision) Matches() (matches []tool.Match) {
	for _, outcome := range d.Rules {
		if outcome.Fired {
			matches = append(matches, tool.Match{Name: outcome.Title(), Then: outcome.Then, Enforced: outcome.Enforced()})
		}
	}
	return matches
}

// Reasons lists the words of some asks.
func Reasons(asks []Ask) (reasons []string) {
	for _, ask := range asks {
		if ask.Why != "" && !slices.Contains(reasons, ask.Why) {
			reasons = append(reasons, ask.Why)
		}
	}
	return reasons
}
