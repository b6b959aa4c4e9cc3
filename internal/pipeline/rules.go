package pipeline

import (
	"cmp"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/rule"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// verdict is what rules or limits make of a call. A refusal is stricter than any approval.
type verdict struct {
	refusal *tool.Error
	// asks maps who must approve to the reasons, of which there may be none.
	asks map[tool.Approver][]string
}

func (v *verdict) ask(who tool.Approver, reasons ...string) {
	if v.asks == nil {
		v.asks = map[tool.Approver][]string{}
	}
	v.asks[who] = append(v.asks[who], reasons...)
}

func (v *verdict) refuse(refusal *tool.Error) { v.refusal = cmp.Or(v.refusal, refusal) }

// RuleOutcome is how one rule answers a call.
type RuleOutcome struct {
	tool.Rule
	Fired bool   `json:"fired"`
	Error string `json:"error,omitzero" doc:"A rule that fails denies the call."`
}

func (c *call) facts() *rule.Facts {
	caller := c.state.Caller
	return &rule.Facts{
		Args: c.args, Auth: caller.Auth, Agent: caller.Agent, Channel: string(caller.Channel), Now: time.Now(),
		Tool: rule.ToolFacts{Name: c.tool.Name, Type: string(c.tool.Type), Safety: string(c.tool.Safety), Toolbox: c.tool.Toolbox},
	}
}

func (c *call) runRules() []RuleOutcome {
	rules, facts := c.tool.Governance.Rules, c.facts()
	outcomes := make([]RuleOutcome, len(rules))
	for i, r := range rules {
		fired, err := r.Condition.Holds(facts)
		outcomes[i] = RuleOutcome{Rule: r.Rule, Fired: fired}
		if err != nil {
			outcomes[i].Error = err.Error()
		}
	}
	return outcomes
}

// judge joins the tool's standing approvals with its rules.
func (c *call) judge(outcomes []RuleOutcome) (v verdict) {
	for _, who := range c.tool.Governance.Approvers {
		v.ask(who)
	}
	for _, outcome := range outcomes {
		switch {
		case outcome.Error != "":
			c.warn("the rule %q failed: %s", outcome.When, outcome.Error)
			v.refuse(tool.PolicyDenied.Errorf("a rule could not be evaluated, so the call is denied: %s", outcome.Error))
		case outcome.Fired && outcome.Then == tool.Deny:
			v.refuse(tool.PolicyDenied.Errorf("%s", cmp.Or(outcome.Reason, "a rule denies this call")))
		case outcome.Fired:
			v.ask(outcome.Then.Approver(), cmp.Or(outcome.Reason, outcome.When))
		}
	}
	return v
}
