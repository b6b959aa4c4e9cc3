package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/meter"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// measure is what a counter counts.
type measure string

const (
	calls measure = "calls"
	sum   measure = "sum"
	cost  measure = "cost"
	steps measure = "steps"
)

// charge is what a call adds to one counter.
type charge struct {
	Counter string        `json:"counter"`
	Measure measure       `json:"measure"`
	Amount  tool.Amount   `json:"amount"`
	Window  meta.Duration `json:"window"`
	Added   time.Time     `json:"added"`
	// caps are the limits on this counter; several can share one, as in "staff over 100, deny over 500".
	caps []tool.Limit
}

// asyncEvents holds in every conversation, as each such event starts a turn that no limit on messages counts.
var asyncEvents = tool.Limit{Allowance: tool.Allowance{Per: "conversation", Max: 30 * tool.One, Window: meta.Duration(time.Hour)}}

// allSteps bounds what loops and model steps can add to the steps that saving a workflow counted.
var allSteps = tool.Limit{Allowance: tool.Allowance{Per: "workflow", Max: tool.MaxSteps * tool.One, Window: meta.Duration(24 * time.Hour)}}

// charges works out what the call would add to each limit and budget.
func (c *call) charges() ([]charge, *tool.Error) {
	var list []charge
	add := func(subject string, m measure, amount tool.Amount, limit tool.Limit) {
		// The maximum is no part of the key, so that changing it keeps what has been used.
		counter := tool.Digest(c.row.Organisation, subject, string(limit.Per), c.holder(limit.Per), limit.Window.String(), limit.Sum)
		i := slices.IndexFunc(list, func(ch charge) bool { return ch.Counter == counter })
		if i < 0 {
			i, list = len(list), append(list, charge{Counter: counter, Measure: m, Amount: amount, Window: limit.Window})
		}
		list[i].caps = append(list[i].caps, limit)
	}
	for _, p := range c.tool.Policies {
		for _, limit := range p.Limits {
			m, amount := calls, tool.One
			if limit.Amount != nil {
				variables, err := c.variables(), error(nil)
				variables.Facts = c.facts.Of(p.Facts)
				if amount, err = limit.Amount.Amount(&variables); err != nil {
					return nil, tool.PolicyDenied.Errorf("the amount %s cannot be counted towards its limit: %v", limit.Sum, err)
				}
				m = sum
			}
			add(cmp.Or(p.Subject, c.tool.ID), m, amount, limit.Limit)
		}
	}
	if event := c.tool.Traits.Event; event != nil && event.Mode == tool.EventAsync {
		add(c.state.Caller.Scope(), calls, tool.One, asyncEvents)
	}
	if root := c.state.Caller.Root; root != "" && c.read == nil {
		if c.state.Caller.Undoing() {
			root += " undone" // a workflow that has used its calls up must still be able to undo them
		}
		add(root, steps, tool.One, allSteps)
	}
	if c.agent != nil && c.tool.Controls.Cost > 0 {
		for _, budget := range c.agent.Budgets {
			subject := c.agent.ID
			if budget.Per == tool.PerOrganisation {
				subject = "budget"
			}
			add(subject, cost, c.tool.Controls.Cost, tool.Limit{Allowance: budget})
		}
	}
	return list, nil
}

// holder is who shares the allowance. Anonymous callers all have the same empty id.
func (c *call) holder(per tool.Per) string {
	switch {
	case per == tool.PerUser:
		return c.row.Person()
	case per == tool.PerAgent && c.agent != nil:
		return c.agent.ID
	}
	return ""
}

func countersOf(charges []charge) []string {
	ids := make([]string, len(charges))
	for i, ch := range charges {
		ids[i] = ch.Counter
	}
	return ids
}

func (ch charge) read(counter store.Counter) *meter.Meter {
	return meter.Read(counter.Uses, time.Now(), time.Duration(ch.Window))
}

func (ch charge) write(m *meter.Meter, counter *store.Counter) {
	counter.Uses, counter.Expires = m.Bytes(), time.Now().Add(time.Duration(ch.Window))
}

// foreseeLimits adds to a decision what the limits would say of the call, and counts nothing.
func (c *call) foreseeLimits(d *policy.Decision) error {
	charges, refusal := c.charges()
	d.Refuse(refusal)
	counters, err := c.p.store.Counters(countersOf(charges))
	weigh(charges, counters, d)
	return err
}

// weigh adds to a decision what the limits say of the charges, and returns their meters.
func weigh(charges []charge, counters []store.Counter, d *policy.Decision) []*meter.Meter {
	meters := make([]*meter.Meter, len(charges))
	for i, ch := range charges {
		meters[i] = ch.read(counters[i])
		for n, limit := range ch.caps {
			wait := meters[i].Wait(ch.Amount, limit.Max)
			switch {
			case wait == 0 && ch.Amount <= limit.Max:
			case limit.Then.Approver() != tool.ByNobody:
				d.Asks = append(d.Asks, policy.Ask{
					Who: limit.Then.Approver(), Key: fmt.Sprint("limit ", ch.Counter, " ", n), Why: "Over " + ch.describe(limit), By: limit.Approvers,
				})
			default:
				d.Refuse(ch.refusal(limit, wait))
			}
		}
	}
	return meters
}

func (ch charge) describe(limit tool.Limit) string {
	what := map[measure]string{calls: "limit of %s calls", sum: "limit of %s in total", cost: "budget of %s"}[ch.Measure]
	return fmt.Sprintf("the "+what+" per %s in %s", limit.Max, limit.Per, limit.Window)
}

func (ch charge) refusal(limit tool.Limit, wait time.Duration) *tool.Error {
	if ch.Measure == steps {
		return tool.StepLimit.Errorf("the workflow has made the limit of %d calls", tool.MaxSteps)
	}
	code := tool.RateLimited
	if ch.Measure == cost {
		code = tool.BudgetExceeded
	}
	if ch.Amount > limit.Max {
		return code.Errorf("%s is by itself more than %s, so waiting will not help", ch.Amount, ch.describe(limit))
	}
	seconds := meta.Duration((wait + time.Second - 1).Truncate(time.Second))
	refusal := code.Errorf("this call would exceed %s; try again in %s", ch.describe(limit), seconds)
	refusal.RetryAfter = seconds
	return refusal
}

// refund returns the change that takes back the amounts of a call that had no effect, and the cost of one that
// never left, or nil. The call still counts towards the rate.
func (c *call) refund(measures ...measure) func(*store.Tx) error {
	charges := slices.DeleteFunc(slices.Clone(c.state.Charges), func(ch charge) bool { return !slices.Contains(measures, ch.Measure) })
	if len(charges) == 0 {
		return nil
	}
	return func(tx *store.Tx) error {
		return tx.Count(c.row.Organisation, countersOf(charges), func(counters []store.Counter) error {
			for i, ch := range charges {
				m := ch.read(counters[i])
				m.Refund(ch.Amount, ch.Added)
				ch.write(m, &counters[i])
			}
			return nil
		})
	}
}
