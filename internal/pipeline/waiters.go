package pipeline

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// ErrMoved means that a call was decided or answered while whoever waited for it was pausing.
var ErrMoved = errors.New("the call moved on")

// StillWaiting checks that a pending call is as it was seen. Hold the waiter's lock, which waking takes too.
func StillWaiting(tx *store.Tx, organisation string, seen *tool.Call) error {
	now, err := tx.Call(organisation, seen.ID)
	if err == nil && (now.Status != tool.Pending || len(now.Stages) != len(seen.Stages)) {
		return ErrMoved
	}
	return err
}

// CheckWanted refuses more work for a run that has been cancelled.
func CheckWanted(r store.Reader, caller *tool.Caller) error {
	if caller.Run == "" {
		return nil
	}
	place, err := r.Place(caller.Organisation, caller.Run)
	if err == nil && place.Phase == store.Ended {
		return errTurnCancelled
	}
	return err
}

var errTurnCancelled = tool.Cancelled.Errorf("the turn was cancelled before this was sent")

// pauseFor has a workflow's call wait for whatever its step does.
func (c *call) pauseFor(step *tool.Call) error {
	running := c.row
	c.state.SentAt = time.Now()
	c.row.Status, c.row.Approval, c.row.Event = tool.Pending, step.Approval, step.Event
	c.row.Content = fmt.Sprintf("The workflow has paused at its call of %s. %s", step.Tool, step.Content)
	c.note("execute", "paused at "+step.Tool)
	err := c.save(func(tx *store.Tx) error {
		if err := tx.Lock(c.row.ID); err != nil {
			return err
		}
		return StillWaiting(tx, c.row.Organisation, step)
	})
	if errors.Is(err, ErrMoved) {
		c.row = running
		return c.replay()
	}
	return err
}

// replay takes a workflow through its steps again, which repeats none.
func (c *call) replay() error {
	c.row.Attempts = 0
	return c.conclude(c.life, c.execute(c.life, tool.Unsent))
}

// wakeWaiters lets the workflows and the runs that waited for the call go on, from the inside out.
func (c *call) wakeWaiters(tx *store.Tx) error {
	c.woken = nil
	for inner := &c.row; ; {
		if inner.Run != "" {
			if err := tx.WakeRun(inner.Organisation, inner.Run); err != nil {
				return err
			}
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
			if err := tx.SaveCall(outer); err != nil {
				return err
			}
			c.woken = append(c.woken, store.Lease{Organisation: outer.Organisation, ID: outer.ID, Fence: outer.Fence + 1})
		}
		inner = outer
	}
}

// resumeWoken spares the workflows that a commit woke the wait for the next sweep.
func (c *call) resumeWoken() {
	for _, lease := range c.woken {
		if err := c.takeOver(lease); err != nil {
			slog.Error("a workflow could not be carried on", "call", lease.ID, "error", err)
		}
	}
	c.woken = nil
}
