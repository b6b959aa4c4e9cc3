package pipeline

import (
	"errors"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// awaitResolution is the part of an unknown outcome's commit that has staff told of it.
func (c *call) awaitResolution() func(*store.Tx) error {
	c.row.Delegates = c.state.Delegates
	if !c.row.Unresolved() {
		return nil
	}
	if len(c.state.Charges) > 0 {
		c.evidence.Charges = jsonvalue.Encode(c.state.Charges)
	}
	return func(tx *store.Tx) error { return c.announce(tx, catalog.OutcomeUnknown, c.summary()) }
}

// Resolve records whether a write whose outcome was unknown took effect. One that did not gives back
// its amount. The same answer given again changes nothing.
func (p *Pipeline) Resolve(organisation, callID string, resolution tool.Resolution) error {
	switch {
	case resolution.Outcome != tool.Happened && resolution.Outcome != tool.DidNotHappen:
		return fault.At("outcome", "must be %s or %s", tool.Happened, tool.DidNotHappen)
	case len(resolution.Note) > maxReason:
		return fault.At("note", "is longer than the limit of %d bytes", maxReason)
	}
	c, err := p.load(organisation, callID)
	switch {
	case err != nil:
		return err
	case c.row.Error == nil || c.row.Error.Code != tool.OutcomeUnknown:
		return fault.Conflict.New("the outcome of this call is not unknown")
	case c.row.Resolution != nil && c.row.Resolution.Outcome != resolution.Outcome:
		return fault.Conflict.New("%s has already recorded that it %s",
			c.row.Resolution.By, strings.ReplaceAll(c.row.Resolution.Outcome, "_", " "))
	case c.row.Resolution != nil:
		return nil
	case c.evidence.Charges != nil && resolution.Outcome == tool.DidNotHappen:
		if err := jsonvalue.Load(c.evidence.Charges, &c.state.Charges); err != nil {
			return err
		}
	}
	resolution.At, c.row.Resolution = time.Now().UTC().Truncate(time.Millisecond), &resolution
	err = p.store.Write(p.life, store.InOrder(c.refund(sum), func(tx *store.Tx) error { return tx.SaveCall(&c.row) }))
	if errors.Is(err, store.ErrSuperseded) {
		return p.Resolve(organisation, callID, resolution)
	}
	return err
}
