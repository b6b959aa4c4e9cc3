package pipeline

import (
	"cmp"
	"errors"
	"log/slog"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// pause stores the call as waiting, together with whatever asks for the answers. A pause is rows, and holds no goroutine.
func (c *call) pause(content string, ask func(*store.Tx) error, waits ...store.Wait) error {
	refusal := tool.PolicyDenied.Errorf("the read would have to wait for someone, and nobody is asked about a fact")
	if !c.state.Caller.ForFact {
		c.row.Status, c.row.Content = tool.Pending, content
		err := c.save(store.InOrder(c.checkWanted, ask, c.open(waits...)))
		var unwanted bool
		if refusal, unwanted = errors.AsType[*tool.Error](err); !unwanted {
			return err
		}
	}
	c.row.Approval, c.row.Event = nil, nil
	return c.refuse("approval", refusal)
}

func (c *call) open(waits ...store.Wait) func(*store.Tx) error {
	return func(tx *store.Tx) (err error) {
		for i := 0; i < len(waits) && err == nil; i++ {
			waits[i].Organisation, waits[i].Call = c.row.Organisation, c.row.ID
			err = tx.OpenWait(waits[i])
		}
		return err
	}
}

// answer is the change that closes a wait, stores its answer and wakes whatever waited for the call.
func (c *call) answer(waitID string, keep func(*store.Tx) error) func(*store.Tx) error {
	return store.InOrder(func(tx *store.Tx) error { return tx.CloseWait(waitID) }, keep, c.wakeWaiters)
}

// giveUp ends a wait without an answer: for a reason or, if why is nil, because its time is up.
func (p *Pipeline) giveUp(w store.Wait, why *tool.Error) (err error) {
	switch w.Kind {
	case store.ForApproval:
		err = p.giveUpApproval(w, why)
	case store.ForEvent:
		err = p.giveUpEvent(w, why)
	case store.ForQuestion:
		err = p.giveUpQuestion(w, why)
	case store.ForWorker:
		err = p.giveUpWork(w, why)
	case store.ForCaller:
		err = p.giveUpHold(w, why)
	case store.ForStep: // it ends with the step's own waits
	}
	if errors.Is(err, store.ErrSuperseded) || errors.Is(err, errEventOver) {
		return nil
	}
	return err
}

// woken is the work that the commit under way lets go on.
type woken struct {
	workflows []store.Lease
	runs      []string
}

// wakeWaiters lets the workflows and the runs that waited for the call go on, from the inside out.
func (c *call) wakeWaiters(tx *store.Tx) error {
	c.woken = woken{}
	for inner := &c.row; ; {
		if inner.Run != "" {
			if err := tx.WakeRun(inner.Organisation, inner.Run); err != nil {
				return err
			}
			c.woken.runs = append(c.woken.runs, inner.Run)
		}
		if inner.Parent == "" {
			return nil
		}
		if err := tx.Lock(inner.Parent); err != nil {
			return err
		}
		outer, err := tx.Call(inner.Organisation, inner.Parent)
		if err != nil {
			return err
		}
		if outer.Status == tool.Pending {
			outer.Status, outer.Content, outer.Approval, outer.Event = tool.Running, "", c.row.Approval, c.row.Event
			outer.Question = c.row.Question
			if err := cmp.Or(tx.CloseStepWaits(outer.ID), tx.SaveCall(outer)); err != nil {
				return err
			}
			c.woken.workflows = append(c.woken.workflows, store.Lease{Organisation: outer.Organisation, ID: outer.ID, Fence: outer.Fence + 1})
		}
		inner = outer
	}
}

// resumeWoken spares the work that a commit woke the wait for the next sweep.
func (c *call) resumeWoken() {
	for _, lease := range c.woken.workflows {
		if err := c.p.takeOver(lease); err != nil {
			slog.Error("a workflow could not be carried on", "call", lease.ID, "error", err)
		}
	}
	for _, run := range c.woken.runs {
		c.p.signals.Hear(store.RunTopic + c.row.Organisation + " " + run)
	}
	c.woken = woken{}
}

// ErrMoved means that a call was decided or answered while whoever waited for it was pausing.
var ErrMoved = errors.New("the call moved on")

// StillWaiting checks that a pending call is as it was seen. Hold the waiter's lock, which waking takes too.
func StillWaiting(tx *store.Tx, organisation string, seen *tool.Call) error {
	now, err := tx.Call(organisation, seen.ID)
	if err == nil && (now.Status != tool.Pending || awaited(&now.Call) != awaited(seen)) {
		return ErrMoved
	}
	return err
}

// awaited names what a pending call waits for.
func awaited(call *tool.Call) (what [4]string) {
	if call.Approval != nil {
		what[0] = call.Approval.ID
	}
	if call.Event != nil {
		what[1] = call.Event.ID
	}
	if call.Held {
		what[2] = holdID(call.ID)
	}
	if call.Question != nil {
		what[3] = call.Question.ID
	}
	return what
}
