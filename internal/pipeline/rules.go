package pipeline

import (
	"cmp"
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/control/rule"
)

func (c *call) variables() rule.Variables {
	caller := c.state.Caller
	variables := rule.Variables{
		Args: c.args, Auth: caller.Auth, Agent: c.snapshot.NameOf(catalog.Agents, caller.Agent, ""), Channel: string(caller.Channel),
		Now: cmp.Or(c.evidence.Now, c.row.CreatedAt), Tool: c.tool.Variable(),
	}
	if c.seen != nil {
		variables.Seen = c.snapshot.Named(*c.seen)
	}
	return variables
}

// judge finds out what the rules need to know, and decides.
func (c *call) judge(ctx context.Context) (policy.Decision, error) {
	if c.seen = nil; c.row.Fence > 0 {
		c.evidence.Now = time.Now().UTC()
	}
	if err := c.recall(); err != nil {
		return policy.Decision{}, err
	}
	if c.facts = nil; c.tool.ReadsFacts() {
		c.gather(ctx, c.variables())
	}
	return c.decide(), nil
}

// decide does no I/O, so it can run again inside a transaction.
func (c *call) decide() policy.Decision {
	question := c.tool.Case(c.variables())
	question.Facts, question.NewAddress = c.facts, c.evidence.NewAddress
	decision := policy.Decide(question)
	c.row.Decision, c.row.Rules = decision.Effect(), decision.Matches()
	for _, outcome := range decision.Rules {
		if outcome.Error != "" {
			c.warn("the rule %q failed: %s", outcome.Title(), outcome.Error)
		}
	}
	return decision
}
