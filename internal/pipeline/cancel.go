package pipeline

import (
	"errors"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

var errCancelled = tool.Cancelled.Errorf("the call was cancelled before it ran")

// Cancel ends a call that waits, or a workflow. A step that has been sent is not stopped, and no further one starts.
func (p *Pipeline) Cancel(organisation, callID string) error {
	c, err := p.load(organisation, callID)
	switch {
	case err != nil || c.row.Error != nil && c.row.Error.Code == tool.Cancelled:
		return err
	case c.row.Status.Finished():
		return fault.Conflict.New("this call has already %s", c.row.Status)
	case c.row.Status == tool.Running && !c.state.Delegates:
		return fault.Conflict.New("this call is running, and its request cannot be taken back")
	}
	return p.Stop(organisation, callID)
}

// Stop gives up all that a call and the calls inside it wait for, and lets nothing more start inside it.
func (p *Pipeline) Stop(organisation, callID string) error {
	var stopped []string
	err := p.store.Write(p.life, func(tx *store.Tx) (err error) {
		stopped, err = tx.CancelWork(organisation, callID)
		return err
	})
	for _, inner := range stopped {
		waits, waitsErr := p.store.Waits(inner)
		for _, wait := range waits {
			err = errors.Join(err, p.giveUp(wait, errCancelled))
		}
		err = errors.Join(err, waitsErr)
	}
	return err
}

// checkWanted takes the locks of the call's run and workflow, so that cancelling either knows of the call or stops it.
func (c *call) checkWanted(tx *store.Tx) error {
	if c.read != nil {
		return nil
	}
	for _, holder := range []string{c.row.Run, c.row.Parent} {
		if holder != "" {
			if err := tx.Lock(holder); err != nil {
				return err
			}
		}
	}
	return tx.CheckWanted(c.state.Caller)
}

// abandon ends a call whose caller left, or was told that it failed, before anything was sent. They may well ask again.
func (c *call) abandon() error {
	c.row.Error, c.row.Attempts, c.row.Cost = tool.Cancelled.Errorf("the caller had left before the call could be sent, so it was not"), 0, 0
	c.note("record", "not sent")
	return c.finish(store.InOrder(c.refund(sum, cost), func(tx *store.Tx) error { return tx.ReleaseKey(c.row.Organisation, c.row.ID) }))
}
