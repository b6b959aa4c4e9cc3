package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// keyLifetime is how long an upstream is trusted to remember an idempotency key; some forget after 24 hours.
const keyLifetime = 23 * time.Hour

// Sweep ends the waits whose time is up, and takes over the running calls that no server is working on.
// A write that cannot be sent again has ended as unknown by the time it returns.
func (p *Pipeline) Sweep(context.Context) error {
	due, err := p.store.DueWaits(time.Now())
	for _, wait := range due {
		err = errors.Join(err, p.giveUp(wait, nil))
	}
	leases, leaseErr := p.store.CallLeases()
	for _, lease := range leases {
		err = errors.Join(err, p.takeOver(lease))
	}
	for callID, at := range p.refused.Range {
		if leaseErr == nil && time.Since(at.(time.Time)) > time.Minute {
			p.refused.Delete(callID)
		}
	}
	return errors.Join(err, leaseErr)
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
	c, err := p.revive(row)
	if err == nil {
		c.evidence, err = p.records.Evidence(organisation, callID)
	}
	return c, err
}

// maxStages keeps the record of a workflow that pauses often from growing with each pause.
const maxStages = 24

func (p *Pipeline) revive(row *store.Call) (c *call, err error) {
	if over := len(row.Stages) - maxStages; over > 0 && len(row.Steps) > 0 && !row.Status.Finished() {
		row.Stages = slices.Delete(row.Stages, maxStages/2, maxStages/2+over)
	}
	c = &call{p: p, row: *row, lap: time.Now(), leg: leg{began: time.Now(), firstStage: len(row.Stages)}}
	if !row.Status.Finished() {
		c.state, err = p.unseal(row.ID, row.State)
	}
	return c, err
}

func (p *Pipeline) unseal(rowID string, sealed []byte) (s state, err error) {
	if err := seal.Load(p.box, rowID, sealed, &s); err != nil {
		return s, err
	}
	s.Caller.Auth, err = s.Caller.User.Auth()
	return s, err
}

// recover ends a call that a server left behind, or takes its lease and returns the work that remains.
func (c *call) recover() (work func() error, err error) {
	if _, refused := c.p.refused.LoadAndDelete(c.row.ID); refused || c.row.Fact {
		return nil, c.abandon()
	}
	work, decision := c.resume, "taken over after an interruption"
	if !c.state.SentAt.IsZero() {
		refusal, err := c.readmit()
		switch {
		case err != nil:
			return nil, err
		case c.state.Delegates && refusal != nil:
			c.row.Error = refusal.Code.Errorf("the workflow's tool was changed, withheld or deleted before its end, so it stopped there")
			c.note("recover", string(refusal.Code))
			return nil, c.concludeSteps()
		case c.state.Delegates:
			work, decision = c.replay, "went on from its record"
		case c.state.Function && refusal == nil && c.tool.Traits.Function != nil:
			// Its stored work says how far it came.
			c.tookOver, work = true, func() error { return c.conclude(c.p.life, c.execute(c.p.life, tool.Unsent)) }
		case c.state.Write && (refusal != nil || !c.repeatable()):
			refusal = unknownOutcome("the server stopped before it had the answer")
		default:
			work = func() error { return c.conclude(c.p.life, c.execute(c.p.life, tool.Unknown)) }
		}
		if refusal != nil {
			return nil, c.refuse("recover", refusal)
		}
		c.recallFacts()
	}
	c.note("recover", decision)
	if c.term, err = c.p.store.Term(c.p.life); err != nil {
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
	return c.tool.Traits.Event != nil || c.tool.Controls.IdempotencyHeader != "" && time.Since(c.state.SentAt) <= keyLifetime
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
	c.row.ToolVersion = c.tool.Version
	return c.proceed(c.p.life)
}

var errAgentGone = tool.ToolNotFound.Errorf("the agent, its app or the workflow was deleted while the call waited")

// readmit rebuilds the request from the stored arguments, provided that it is as it was.
func (c *call) readmit() (*tool.Error, error) {
	refusal, err := c.find()
	switch {
	case fault.NotFound.Has(err):
		return errAgentGone, nil
	case err != nil || refusal != nil:
		return refusal, err
	}
	if refusal, err = c.restore(); refusal != nil || err != nil {
		return refusal, err
	}
	return c.build()
}
