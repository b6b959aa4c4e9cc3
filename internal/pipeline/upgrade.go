package pipeline

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Upgrade finishes the migration of unfinished work from storage format 8. It must come before any object is changed.
func (p *Pipeline) Upgrade(ctx context.Context) error {
	rows, err := p.store.UnfinishedCalls()
	for i := 0; i < len(rows) && err == nil; i++ {
		var c *call
		if c, err = p.revive(&rows[i]); err == nil {
			err = c.upgrade(ctx)
		}
	}
	return err
}

func (c *call) upgrade(ctx context.Context) error {
	refusal, err := c.find()
	if err != nil && !fault.NotFound.Has(err) {
		return err
	}
	if refusal == nil && err == nil && c.tool.Revision() == c.state.Revision {
		if _, err := c.restore(); err != nil {
			return err
		}
		c.state.Edition, c.state.Sends = c.tool.Edition(), c.sends()
	}
	var wait store.Wait
	switch approval, event := c.row.Approval, c.row.Event; {
	case c.row.Status != tool.Pending:
	case approval != nil && approval.Status == tool.Open && approval.Call == c.row.ID:
		wait, c.state.Asked = store.Wait{ID: approval.ID, Kind: store.ForApproval}, approval.Why
	case event != nil && event.Call == c.row.ID:
		wait = store.Wait{ID: event.ID, Kind: store.ForEvent}
	}
	c.row.State = c.p.box.Seal(c.row.ID, jsonvalue.Encode(&c.state))
	return c.p.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.ReplaceState(&c.row); err != nil || wait.ID == "" {
			return err
		}
		return c.open(wait)(tx)
	})
}
