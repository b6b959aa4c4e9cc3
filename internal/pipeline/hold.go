package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/policy"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// holdTime is how long a call that may run waits for its caller.
const holdTime = 24 * time.Hour

func holdID(callID string) string { return "hold:" + callID }

// needsCaller reports whether a tool, or one that its facts read, is a function of the caller's own.
func (c *call) needsCaller(t *catalog.Attachment) bool {
	return t != nil && c.state.Caller.Local != nil && (c.state.Caller.Local.Has(t.Traits.Function) || c.factsNeedCaller(t))
}

func (c *call) factsNeedCaller(t *catalog.Attachment) bool {
	return c.agent != nil && slices.ContainsFunc(t.Policies, func(p *policy.Policy) bool {
		return slices.ContainsFunc(p.Facts, func(fact *policy.Source) bool { return c.needsCaller(c.agent.ForFact(fact.Tool)) })
	})
}

// hold pauses a call that needs nobody's approval until its caller resumes it. The rules then run again.
func (c *call) hold(also func(*store.Tx) error) error {
	c.row.Status, c.row.Content = tool.Pending, "The call has not run. It is waiting for its caller to resume it."
	c.row.Held, c.state.Hold = true, false
	c.note("hold", "held for its caller")
	var announce func(*store.Tx) error
	if c.row.Approval != nil {
		announce = func(tx *store.Tx) error { return c.announce(tx, catalog.CallHeld, c.summary()) }
	}
	return c.save(store.InOrder(also, c.open(store.Wait{
		ID: holdID(c.row.ID), Kind: store.ForCaller, Deadline: time.Now().Add(holdTime),
	}), announce))
}

// endHold lets a held call go on or, with a reason, ends it.
func (p *Pipeline) endHold(organisation, callID string, why *tool.Error) error {
	c, err := p.load(organisation, callID)
	if err != nil || !c.row.Held {
		return err
	}
	answer := c.answer(holdID(callID), nil)
	if c.row.Held, c.row.Error = false, why; why != nil {
		return c.finish(answer)
	}
	c.row.Status, c.row.Content = tool.Running, ""
	if err := c.save(answer); err != nil {
		return err
	}
	c.resumeInBackground()
	return nil
}

func (p *Pipeline) giveUpHold(w store.Wait, why *tool.Error) error {
	return p.endHold(w.Organisation, w.Call, cmp.Or(why, tool.Cancelled.Errorf("its caller did not resume the call in time, so it never ran")))
}

// Resumption is what a caller waits for when it comes back to a call.
type Resumption struct {
	WaitingFor string `json:"waiting_for,omitzero" doc:"An approval or a question that the caller knows of, so that the request waits through it."`
	Hold       bool   `json:"hold,omitzero" doc:"Leave a held call as it is."`
}

// Attended is a call, and the caller's own functions that it needs run now.
type Attended struct {
	tool.Call
	Work []tool.ClaimedJob `json:"work,omitempty" doc:"Post each one's result, and resume the call."`
}

// Resume lets a held call go on, and returns when it has ended, has paused, has work for its caller, or the wait is over.
// Only a caller that works takes up a call that needs its functions.
func (p *Pipeline) Resume(
	ctx context.Context, organisation, callID string, how Resumption, works bool, wait time.Duration,
) (*Attended, error) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	attended := new(Attended)
	look := func() (done bool, err error) {
		row, err := p.records.Call(organisation, callID)
		if err != nil {
			return false, err
		}
		attended.Call = *row.ForCaller()
		switch {
		case row.Held && !how.Hold && (works || !row.Local):
			attended.Status, attended.Content, attended.Held = tool.Running, "", false
			if err := p.endHold(organisation, callID, nil); !errors.Is(err, store.ErrSuperseded) {
				return false, err
			}
		case row.OpenQuestion() != nil:
			return row.Question.ID != how.WaitingFor, nil
		case row.Status != tool.Running:
			return row.Status.Finished() || row.Held || row.Approval == nil || row.Approval.ID != how.WaitingFor, nil
		case row.Local && works:
			// Nobody else could take this work over, so its claim needs no heartbeat.
			attended.Work, err = p.claim(ctx, callID, maxClaims,
				func(w *store.WorkerWait) int64 { return w.ExpiresAt }, func(*store.WorkerWait) bool { return true })
		}
		return len(attended.Work) > 0, err
	}
	return attended, p.signals.Watch(waiting, callID, look)
}
