package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// keyLifetime is how long an upstream is trusted to remember an idempotency key; some forget after 24 hours.
const keyLifetime = 23 * time.Hour

// Sweep expires approvals and events, and takes over the running calls that no server is working on.
// A write that cannot be sent again has ended as unknown by the time it returns.
func (p *Pipeline) Sweep(context.Context) error {
	due, err := p.store.DueApprovals(time.Now())
	for _, approval := range due {
		err = errors.Join(err, p.lapse(approval.Organisation, approval.ID, tool.Expired))
	}
	events, eventErr := p.store.DuePageEvents(time.Now())
	for _, eventID := range events {
		err = errors.Join(err, p.giveUp(eventID, tool.EventTimeout.Errorf("the page did not answer before the deadline; it may or may not have acted")))
	}
	leases, leaseErr := p.store.CallLeases()
	for _, lease := range leases {
		err = errors.Join(err, p.takeOver(lease))
	}
	return errors.Join(err, eventErr, leaseErr)
}

func (p *Pipeline) takeOver(lease store.Lease) error {
	if _, taken := p.active.LoadOrStore(lease.ID, true); taken {
		return nil
	}
	c, err := p.load(lease.Organisation, lease.ID)
	if err == nil && c.row.Fence == lease.Fence {
		var work func() error
		if work, err = c.recover(); work != nil {
			c.detach(work)
			return nil
		}
	}
	p.active.Delete(lease.ID)
	if errors.Is(err, store.ErrSuperseded) {
		return nil
	}
	return err
}

func (p *Pipeline) load(organisation, callID string) (*call, error) {
	row, err := p.store.Call(organisation, callID)
	if err != nil {
		return nil, err
	}
	c := &call{Pipeline: p, row: *row, lap: time.Now(), stretch: stretch{began: time.Now(), firstStage: len(row.Stages)}}
	if row.Status.Finished() {
		return c, nil
	}
	c.state, err = p.unseal(callID, row.State)
	return c, err
}

func (p *Pipeline) unseal(rowID string, sealed []byte) (s state, err error) {
	if err := seal.Load(p.catalog.Box, rowID, sealed, &s); err != nil {
		return s, err
	}
	s.Caller.Auth, err = s.Caller.User.Auth()
	return s, err
}

// recover ends a call that a server left behind, or takes its lease and returns the work that remains.
func (c *call) recover() (work func() error, err error) {
	work, decision := c.resume, "taken over after an interruption"
	if !c.state.SentAt.IsZero() {
		refusal, err := c.readmit()
		switch {
		case err != nil:
			return nil, err
		case c.state.Workflow && refusal != nil:
			refusal = refusal.Code.Errorf("the workflow was changed, withheld or deleted before its end. It stopped there; the steps that had run are not undone")
		case c.state.Workflow:
			work, decision = c.replay, "went on from its record"
		case c.state.Write && (refusal != nil || !c.repeatable()):
			refusal = unknownOutcome("the server stopped before it had the answer")
		default:
			work = func() error { return c.conclude(c.life, c.execute(c.life, tool.Unknown)) }
		}
		if refusal != nil {
			return nil, c.refuse("recover", refusal)
		}
	}
	c.note("recover", decision)
	if c.term, err = c.store.Term(c.life); err != nil {
		return nil, err
	}
	if err := c.save(nil); err != nil {
		return nil, err
	}
	return work, nil
}

// repeatable reports whether an interrupted write can be made again without a second effect.
func (c *call) repeatable() bool {
	// The commit that opens an event also ends the call's running, so the page has heard nothing yet.
	return c.tool.Event != nil || c.tool.Controls.IdempotencyHeader != "" && time.Since(c.state.SentAt) <= keyLifetime
}

// resume carries on a stored call that has not been sent.
func (c *call) resume() error {
	refusal, err := c.readmit()
	if err != nil {
		return err
	}
	if refusal != nil {
		return c.refuse("admit", refusal)
	}
	if cleared, err := c.approve(); !cleared {
		return err
	}
	return c.carryOut(c.life)
}

var errAgentGone = tool.ToolNotFound.Errorf("the agent, its app or the workflow was deleted or renamed while the call waited")

// readmit rebuilds the request from the stored arguments, provided that the tool is as it was.
func (c *call) readmit() (*tool.Error, error) {
	refusal, err := c.find()
	switch {
	case fault.NotFound.Has(err):
		return errAgentGone, nil
	case err != nil || refusal != nil:
		return refusal, err
	case c.tool.Revision() != c.state.Revision:
		return tool.ToolChanged.Errorf("%s was changed while the call waited, so it did not run; call it again if it is still wanted", c.tool.Name), nil
	}
	if c.args, err = jsonvalue.ParseObject(c.state.Arguments); err != nil {
		return nil, err
	}
	return c.build()
}
