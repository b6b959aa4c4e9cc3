package pipeline

import (
	"context"
	"errors"
	"time"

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
	if c.recordsFirst() {
		ctx = c.life // a caller who hangs up must not turn a write into an unknown outcome
	}
	fetch := c.fetch
	if c.tool.Controls.Cache.TTL > 0 {
		fetch = c.fetchCached
	}
	o, err := fetch(ctx)
	if o == nil {
		return err
	}
	return c.conclude(ctx, o)
}

// recordsFirst holds for a write, and for a workflow, whose steps point at its record.
func (c *call) recordsFirst() bool { return !c.tool.Safety.IsRead() || c.tool.Workflow != nil }

// fetch returns no outcome when the call was refused or paused instead.
func (c *call) fetch(ctx context.Context) (*outcome, error) {
	if reserved, err := c.reserve(); !reserved {
		return nil, err
	}
	return c.execute(ctx, tool.Unsent), nil
}

var errOverLimit = errors.New("over a limit")

// reserve counts the call towards its limits and budgets, all or none. For a write the same
// commit records that it is about to be sent: no record, no write.
func (c *call) reserve() (bool, error) {
	charges, refusal := c.charges()
	if refusal != nil {
		return false, c.refuse("limits", refusal)
	}
	var err error
	if c.term, err = c.store.Term(c.life); err != nil {
		return false, err
	}
	write := c.recordsFirst()
	for write || len(charges) > 0 {
		var v verdict
		recorded := write || c.row.Fence > 0
		err := c.store.Write(c.life, func(tx *store.Tx) error {
			v = verdict{}
			if err := c.checkWanted(tx); err != nil {
				return err
			}
			if err := c.charge(tx, charges, &v); err != nil || !recorded {
				return err
			}
			return c.recordSending(tx, charges)
		})
		if err == nil {
			if recorded {
				c.row.Fence++
			}
			break
		}
		if errors.Is(err, errTurnCancelled) {
			return false, c.refuse("limits", errTurnCancelled)
		}
		if !errors.Is(err, errOverLimit) {
			return false, err
		}
		if cleared, err := c.settle(v); !cleared {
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

// checkWanted takes the run's lock, so that a cancelled run either knows of a write or stops it.
func (c *call) checkWanted(tx *store.Tx) error {
	if c.row.Run == "" {
		return nil
	}
	if err := tx.Lock(c.row.Run); err != nil {
		return err
	}
	return CheckWanted(tx.Reader, c.state.Caller)
}

func (c *call) charge(tx *store.Tx, charges []charge, v *verdict) error {
	for _, ch := range charges {
		if err := tx.Lock(ch.Counter); err != nil {
			return err
		}
	}
	meters, err := weigh(tx.Reader, charges, v)
	if err != nil {
		return err
	}
	if v.refusal != nil || c.unanswered(*v) != tool.ByNobody {
		return errOverLimit
	}
	for i, m := range meters {
		charges[i].Added = m.Add(charges[i].Amount)
		if err := charges[i].write(tx, c.row.Organisation, m); err != nil {
			return err
		}
	}
	return nil
}

// recordSending stores the call as recovery must find it. It works on a copy, as the commit may yet fail.
func (c *call) recordSending(tx *store.Tx, charges []charge) error {
	sending := *c
	sending.state.SentAt, sending.state.Charges = time.Now(), charges
	sending.row.Attempts, sending.row.Cost = 1, c.tool.Controls.Cost
	sending.seal()
	return tx.SaveCall(&sending.row)
}
