package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// outcome is what came of asking the tool.
type outcome struct {
	result  tool.Result
	failure *tool.Failure
}

// carryOut takes a cleared call to its end, unless a limit now refuses it or needs a person.
func (c *call) carryOut(ctx context.Context) error {
	fetch := c.fetch
	if c.tool.Controls.Cache.TTL > 0 && !c.state.Caller.ForFact {
		fetch = c.fetchCached
	}
	o, err := fetch(ctx)
	if o == nil {
		return err
	}
	return c.conclude(c.lasting(ctx), o)
}

// recordsFirst holds for a write, and for a workflow, whose steps point at its record.
func (c *call) recordsFirst() bool { return !c.tool.Safety.IsRead() || c.tool.Traits.Delegates }

// lasting keeps a caller who hangs up from turning a write into an unknown outcome.
func (c *call) lasting(ctx context.Context) context.Context {
	if c.recordsFirst() && c.read == nil {
		return c.p.life
	}
	return ctx
}

// fetch returns no outcome when the call was refused or paused instead.
func (c *call) fetch(ctx context.Context) (*outcome, error) {
	if reserved, err := c.reserve(); !reserved {
		return nil, err
	}
	if c.recordsFirst() && ctx.Err() != nil {
		return nil, c.abandon()
	}
	return c.execute(c.lasting(ctx), tool.Unsent), nil
}

var errNotCleared = errors.New("the call is refused, or needs a person")

// reserve counts the call towards its limits and budgets, all or none. For a write the same
// commit records that it is about to be sent: no record, no write.
func (c *call) reserve() (bool, error) {
	charges, refusal := c.charges()
	if refusal != nil {
		return false, c.refuse("limits", refusal)
	}
	var err error
	if c.term, err = c.p.store.Term(c.p.life); err != nil {
		return false, err
	}
	write := c.recordsFirst()
	for write || len(charges) > 0 {
		var decision policy.Decision
		recorded := write || c.row.Fence > 0
		err := c.p.store.Reserve(c.p.life, store.Reservation{
			Call: &c.row, Caller: c.state.Caller, IfWanted: c.read == nil, Recall: !c.tool.Safety.IsRead(), Counters: countersOf(charges),
			Decide: func(seen tool.Seen, counters []store.Counter) (*store.Call, error) {
				decision = c.decideAgain(seen)
				if err := c.charge(charges, counters, &decision); err != nil || !recorded {
					return nil, err
				}
				return c.sending(charges), nil
			},
		})
		if err == nil {
			if recorded {
				c.row.Fence++
			}
			break
		}
		if unwanted, ok := errors.AsType[*tool.Error](err); ok {
			return false, c.refuse("limits", unwanted)
		}
		if !errors.Is(err, errNotCleared) {
			return false, err
		}
		if cleared, err := c.settle(decision); !cleared {
			return false, err
		}
	}
	c.state.Charges, c.row.Cost = charges, c.tool.Controls.Cost
	if len(charges) > 0 {
		c.note("limits", "reserved")
	} else if write {
		c.note("record", "recorded before sending")
	}
	return true, nil
}

// decideAgain holds a write against the labels that its conversation has at the moment of the commit.
func (c *call) decideAgain(seen tool.Seen) policy.Decision {
	if c.tool.Safety.IsRead() {
		return policy.Decision{}
	}
	if c.noteSeen(seen); !seen.Has(tool.Untrusted) && !c.readsConversation() {
		return policy.Decision{}
	}
	return c.decide()
}

func (c *call) charge(charges []charge, counters []store.Counter, decision *policy.Decision) error {
	meters := weigh(charges, counters, decision)
	if decision.Refusal != nil || c.unanswered(*decision) != tool.ByNobody {
		return errNotCleared
	}
	for i, m := range meters {
		charges[i].Added = m.Add(charges[i].Amount)
		charges[i].write(m, &counters[i])
	}
	return nil
}

// sending is the call as recovery must find it. It is a copy, as the commit may yet fail.
func (c *call) sending(charges []charge) *store.Call {
	sending := *c
	sending.state.SentAt, sending.state.Charges = time.Now(), charges
	sending.row.Attempts, sending.row.Cost = 1, c.tool.Controls.Cost
	sending.seal()
	return &sending.row
}
